// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/back_product.h"

#include <gnuradio/neurojscc/core/aligned.h>

#include "learn/elementwise.h"

#include <dnnl.hpp>
#include <omp.h>

#include <algorithm>

namespace gr::neurojscc::learn {
namespace {
using dnnl::memory;
using type = memory::data_type;

// Our own pool shares out the work, so oneDNN must not start threads.
class single_threaded
{
public:
    single_threaded() { omp_set_num_threads(1); }
    single_threaded(const single_threaded&) = delete;
    single_threaded& operator=(const single_threaded&) = delete;
    ~single_threaded() { omp_set_num_threads(d_before); }

private:
    int d_before = omp_get_max_threads();
};

const dnnl::engine& processor()
{
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

type fastest_type(back_product::accuracy least)
{
    const auto has = [](dnnl::cpu_isa instructions) {
        const auto wanted = static_cast<unsigned>(instructions);
        return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
    };
    if (least == back_product::accuracy::int8 && has(dnnl::cpu_isa::avx512_core_vnni))
        return type::s8;
    return least != back_product::accuracy::f32 && has(dnnl::cpu_isa::avx512_core_bf16) ? type::bf16
                                                                                        : type::f32;
}

memory::desc matrix(std::size_t rows,
                    std::size_t columns,
                    type values,
                    memory::format_tag order = memory::format_tag::ab)
{
    return {{static_cast<memory::dim>(rows), static_cast<memory::dim>(columns)}, values, order};
}

// Memory of the calling thread's own, reused by all products.
memory scratch(const memory::desc& layout, aligned_vector<std::byte>& store)
{
    store.resize(std::max(store.size(), layout.get_size()));
    return {layout, processor(), store.data()};
}

dnnl::reorder conversion(const memory::desc& from, const memory::desc& to)
{
    return dnnl::reorder::primitive_desc(processor(), from, processor(), to);
}

} // namespace

struct back_product::primitives {
    config setup;
    memory::desc in, operand, out, plain_weights, workspace;
    memory weights;
    dnnl::inner_product_forward product;
    dnnl::reorder round_input, pack_weights;
    aligned_vector<float> units; // of each row of integer weights; empty for other types

    void multiply(const float* from, float* to) const;
};

back_product::back_product(const config& setup) : d_primitives(std::make_unique<primitives>())
{
    const single_threaded guard;
    const type values = fastest_type(setup.least);
    auto& own = *d_primitives;
    own.units.resize(values == type::s8 ? setup.out_width : 0);
    own.setup = setup;
    own.in = matrix(setup.batch, setup.in_width, type::f32);
    own.operand = matrix(setup.batch, setup.in_width, values);
    own.out = matrix(setup.batch, setup.out_width, type::f32);
    own.plain_weights = matrix(setup.out_width, setup.in_width, type::f32);

    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    dnnl::post_ops after;
    if (setup.accumulate && own.units.empty())
        after.append_sum();
    attributes.set_post_ops(after);
    const auto any_layout =
        matrix(setup.out_width, setup.in_width, values, memory::format_tag::any);
    constexpr auto inference = dnnl::prop_kind::forward_inference;
#if DNNL_VERSION_MAJOR >= 3
    const dnnl::inner_product_forward::primitive_desc chosen(processor(), inference, own.operand,
                                                             any_layout, own.out, attributes);
#else
    const dnnl::inner_product_forward::primitive_desc chosen(
        {inference, own.operand, any_layout, own.out}, attributes, processor());
#endif
    own.product = dnnl::inner_product_forward(chosen);
    own.workspace = chosen.scratchpad_desc();
    own.weights = memory(chosen.weights_desc(), processor());
    own.round_input = conversion(own.in, own.operand);
    own.pack_weights = conversion(own.plain_weights, chosen.weights_desc());
}

back_product::back_product(back_product&&) noexcept = default;
back_product::~back_product() = default;

void back_product::pack(const float* weights)
{
    const single_threaded guard;
    auto& own = *d_primitives;
    const auto& setup = own.setup;
    thread_local aligned_vector<float> widened;
    if (setup.rows != setup.out_width || setup.columns != setup.in_width || !own.units.empty()) {
        widened.assign(setup.out_width * setup.in_width, 0);
        for (std::size_t row = 0; row < setup.rows; ++row) {
            const std::span given(weights + row * setup.columns, setup.columns);
            if (own.units.empty())
                std::ranges::copy(given, &widened[row * setup.in_width]);
            else
                own.units[row] = scale_to_bytes(given, &widened[row * setup.in_width]);
        }
        weights = widened.data();
    }
    memory plain(own.plain_weights, processor(), const_cast<float*>(weights));
    own.pack_weights.execute(dnnl::stream(processor()), plain, own.weights);
}

void back_product::primitives::multiply(const float* from, float* to) const
{
    const single_threaded guard;
    thread_local const dnnl::stream queue(processor());
    thread_local aligned_vector<std::byte> rounded, spare;
    memory given(in, processor(), const_cast<float*>(from));
    memory source = given;
    if (operand != in) {
        source = scratch(operand, rounded);
        round_input.execute(queue, given, source);
    }
    product.execute(queue, {{DNNL_ARG_SRC, source},
                            {DNNL_ARG_WEIGHTS, weights},
                            {DNNL_ARG_DST, memory(out, processor(), to)},
                            {DNNL_ARG_SCRATCHPAD, scratch(workspace, spare)}});
}

void back_product::apply(const float* in, float* out) const
{
    const auto& own = *d_primitives;
    if (own.units.empty()) {
        own.multiply(in, out);
        return;
    }
    const std::size_t batch = own.setup.batch, wide_in = own.setup.in_width,
                      wide_out = own.setup.out_width;
    thread_local aligned_vector<float> scaled, sums, units;
    scaled.resize(std::max(scaled.size(), batch * wide_in));
    sums.resize(std::max(sums.size(), batch * wide_out));
    units.resize(batch);
    for (std::size_t m = 0; m < batch; ++m)
        units[m] = scale_to_bytes({in + m * wide_in, wide_in}, &scaled[m * wide_in]);
    own.multiply(scaled.data(), sums.data());
    for (std::size_t m = 0; m < batch; ++m)
        multiply_add({out + m * wide_out, wide_out}, &sums[m * wide_out], own.units.data(),
                     units[m]);
}

} // namespace gr::neurojscc::learn
