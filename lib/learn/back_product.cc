// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/back_product.h"

#include <gnuradio/neurojscc/core/aligned.h>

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

bool has_bfloat16()
{
    constexpr auto wanted = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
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
};

back_product::back_product(const config& setup) : d_primitives(std::make_unique<primitives>())
{
    const single_threaded guard;
    const type values = !setup.exact && has_bfloat16() ? type::bf16 : type::f32;
    auto& own = *d_primitives;
    own.setup = setup;
    own.in = matrix(setup.batch, setup.in_width, type::f32);
    own.operand = matrix(setup.batch, setup.in_width, values);
    own.out = matrix(setup.batch, setup.out_width, type::f32);
    own.plain_weights = matrix(setup.out_width, setup.in_width, type::f32);

    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    dnnl::post_ops after;
    if (setup.accumulate)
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
    if (setup.rows != setup.out_width || setup.columns != setup.in_width) {
        widened.assign(setup.out_width * setup.in_width, 0);
        for (std::size_t row = 0; row < setup.rows; ++row)
            std::copy_n(weights + row * setup.columns, setup.columns,
                        &widened[row * setup.in_width]);
        weights = widened.data();
    }
    memory plain(own.plain_weights, processor(), const_cast<float*>(weights));
    own.pack_weights.execute(dnnl::stream(processor()), plain, own.weights);
}

void back_product::apply(const float* in, float* out) const
{
    const single_threaded guard;
    const auto& own = *d_primitives;
    thread_local const dnnl::stream queue(processor());
    thread_local aligned_vector<std::byte> rounded, workspace;
    memory given(own.in, processor(), const_cast<float*>(in));
    memory operand = given;
    if (own.operand != own.in) {
        operand = scratch(own.operand, rounded);
        own.round_input.execute(queue, given, operand);
    }
    own.product.execute(queue, {{DNNL_ARG_SRC, operand},
                                {DNNL_ARG_WEIGHTS, own.weights},
                                {DNNL_ARG_DST, memory(own.out, processor(), out)},
                                {DNNL_ARG_SCRATCHPAD, scratch(own.workspace, workspace)}});
}

} // namespace gr::neurojscc::learn
