// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/back_product.h"

#include <gnuradio/neurojscc/core/aligned.h>

#include "learn/byte_product.h"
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

bool has(dnnl::cpu_isa instructions)
{
    const auto wanted = static_cast<unsigned>(instructions);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

type fastest_type(back_product::accuracy least)
{
    if (least == back_product::accuracy::int8)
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
    dnnl::inner_product_forward product; // none where multiply_bytes() is used
    dnnl::reorder round_input, pack_weights;
    aligned_vector<float> units;       // of each row of integer weights; empty for other types
    aligned_vector<std::int8_t> bytes; // those weights

    std::size_t depth() const { return setup.filters * setup.in_width; }
    void multiply(const void* from, float* to) const;
};

back_product::back_product(const config& setup) : d_primitives(std::make_unique<primitives>())
{
    const single_threaded guard;
    const type values = fastest_type(setup.least);
    const type given = values == type::s8 ? type::s8 : type::f32; // oneDNN rounds only to bf16
    auto& own = *d_primitives;
    own.units.resize(values == type::s8 ? setup.out_width : 0);
    own.setup = setup;
    if (values == type::s8 && !has(dnnl::cpu_isa::avx512_core_vnni))
        return;
    own.in = matrix(setup.batch, own.depth(), given);
    own.operand = matrix(setup.batch, own.depth(), values);
    own.out = matrix(setup.batch, setup.out_width, type::f32);
    own.plain_weights = matrix(setup.out_width, own.depth(), given);

    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    dnnl::post_ops after;
    if (setup.accumulate && own.units.empty())
        after.append_sum();
    attributes.set_post_ops(after);
    const auto any_layout = matrix(setup.out_width, own.depth(), values, memory::format_tag::any);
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
    const auto gather = [&](std::size_t row, float* wide) {
        for (std::size_t k = 0; k < setup.filters; ++k)
            std::copy_n(weights + (k * setup.rows + row) * setup.columns, setup.columns,
                        wide + k * setup.in_width);
    };
    const std::size_t depth = own.depth();
    thread_local aligned_vector<float> floats;
    const void* plain = weights;
    if (!own.units.empty()) {
        floats.assign(depth, 0);
        own.bytes.resize(setup.out_width * depth);
        for (std::size_t row = 0; row < setup.rows; ++row) {
            gather(row, floats.data());
            own.units[row] = round_to_bytes(floats, &own.bytes[row * depth]);
        }
        plain = own.bytes.data();
    } else if (setup.rows != setup.out_width || setup.columns != depth) {
        floats.assign(setup.out_width * depth, 0);
        for (std::size_t row = 0; row < setup.rows; ++row)
            gather(row, &floats[row * depth]);
        plain = floats.data();
    }
    if (!own.product)
        return;
    memory source(own.plain_weights, processor(), const_cast<void*>(plain));
    own.pack_weights.execute(dnnl::stream(processor()), source, own.weights);
}

void back_product::primitives::multiply(const void* from, float* to) const
{
    const single_threaded guard;
    thread_local const dnnl::stream queue(processor());
    thread_local aligned_vector<std::byte> rounded, spare;
    memory given(in, processor(), const_cast<void*>(from));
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
    const std::size_t batch = own.setup.batch, depth = own.depth(), wide_out = own.setup.out_width;
    thread_local aligned_vector<std::int8_t> scaled;
    thread_local aligned_vector<float> sums, units;
    scaled.resize(std::max(scaled.size(), batch * depth));
    sums.resize(std::max(sums.size(), batch * wide_out));
    units.resize(batch);
    for (std::size_t m = 0; m < batch; ++m)
        units[m] = round_to_bytes({in + m * depth, depth}, &scaled[m * depth]);
    if (own.product)
        own.multiply(scaled.data(), sums.data());
    else
        multiply_bytes({scaled.data(), batch * depth}, own.bytes, depth, sums.data());
    for (std::size_t m = 0; m < batch; ++m)
        multiply_add({out + m * wide_out, wide_out}, &sums[m * wide_out], own.units.data(),
                     units[m]);
}

} // namespace gr::neurojscc::learn
