// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/synapses.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "snn/synapse_kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::snn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr std::size_t lanes = hn::MaxLanes(floats);
using vector = hn::Vec<decltype(floats)>;

// `Vectors` vectors of columns that stay in registers. If `Partial`, only `left` lanes are in use,
// and the others are not written: they may be another thread's.
template <std::size_t Vectors, bool Partial>
struct columns {
    std::size_t first;
    std::size_t left;

    HWY_INLINE vector load(const float* at) const
    {
        if (!Partial)
            return hn::LoadU(floats, at);
        // At 128 bits, Highway's masked load needs alignment.
        const auto used = hn::FirstN(floats, left);
        return lanes > 4 ? hn::MaskedLoad(used, floats, at)
                         : hn::IfThenElseZero(used, hn::LoadU(floats, at));
    }

    HWY_INLINE static vector term(vector value, const activity& spikes, std::size_t i)
    {
        return spikes.values ? hn::Mul(value, hn::Set(floats, spikes.values[i])) : value;
    }

    HWY_INLINE void store(vector value, float* at) const
    {
        if (Partial)
            hn::BlendedStore(value, hn::FirstN(floats, left), floats, at);
        else
            hn::StoreU(value, floats, at);
    }

    // `origin` is the offset in `matrix` of the row for index 0, and may wrap below zero.
    HWY_INLINE void sum(activity spikes,
                        const float* matrix,
                        std::size_t origin,
                        std::size_t stride,
                        float* out) const
    {
        vector sums[Vectors];
        for (std::size_t v = 0; v < Vectors; ++v)
            sums[v] = load(out + first + v * lanes);
        for (std::size_t i = 0; i < spikes.indices.size(); ++i) {
            const float* row = matrix + (origin + first + spikes.indices[i] * stride);
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[v] = hn::Add(sums[v], term(load(row + v * lanes), spikes, i));
        }
        for (std::size_t v = 0; v < Vectors; ++v)
            store(sums[v], out + first + v * lanes);
    }

    HWY_INLINE void scatter(activity spikes,
                            float* matrix,
                            std::size_t origin,
                            std::size_t stride,
                            const float* in) const
    {
        vector terms[Vectors];
        for (std::size_t v = 0; v < Vectors; ++v)
            terms[v] = load(in + first + v * lanes);
        for (std::size_t i = 0; i < spikes.indices.size(); ++i) {
            float* row = matrix + (origin + first + spikes.indices[i] * stride);
            for (std::size_t v = 0; v < Vectors; ++v)
                store(hn::Add(load(row + v * lanes), term(terms[v], spikes, i)), row + v * lanes);
        }
    }
};

template <class Visit>
HWY_INLINE void for_each_block(std::size_t count, const Visit& visit)
{
    std::size_t first = 0;
    const auto take = [&]<std::size_t Vectors>() HWY_ATTR {
        for (; count - first >= Vectors * lanes; first += Vectors * lanes)
            visit(columns<Vectors, false>{first, 0});
    };
    take.template operator()<8>();
    take.template operator()<4>();
    take.template operator()<2>();
    take.template operator()<1>();
    if (first < count)
        visit(columns<1, true>{first, count - first});
}

// Calls visit(a group's spikes, the weights' origin, the first target) for each link in use.
template <class Visit>
HWY_INLINE void for_each_link(const wiring& wires, activity spikes, const Visit& visit)
{
    const auto size = static_cast<std::uint32_t>(wires.group_size);
    const std::size_t width = wires.columns;
    const auto* const links = wires.links.data();
    for (std::size_t begin = 0, end = 0; begin < spikes.indices.size(); begin = end) {
        const std::uint32_t group =
            size == 1 ? spikes.indices[begin] : spikes.indices[begin] / size;
        while (end < spikes.indices.size() && spikes.indices[end] < (group + 1) * size)
            ++end;
        const auto own = spikes.indices.subspan(begin, end - begin);
        const std::size_t base = std::size_t{group} * size;
        const auto each = [&](activity part) HWY_ATTR {
            for (auto l = wires.first_link[group], last = wires.first_link[group + 1]; l < last;
                 ++l)
                visit(part, (links[l].row - base) * width, links[l].target);
        };
        // Spelt out, so that the usual cases compile without the tests and loops of the others.
        if (spikes.values)
            each({own, spikes.values + begin});
        else if (own.size() == 1)
            each({own.first(1), nullptr});
        else
            each({own, nullptr});
    }
}

HWY_FLATTEN void
spread_floats(const wiring& wires, activity spikes, const float* weights, float* currents)
{
    const std::size_t width = wires.columns;
    for_each_block(width, [&](auto block) HWY_ATTR {
        for_each_link(wires, spikes,
                      [=](activity own, std::size_t origin, std::size_t target)
                          HWY_ATTR { block.sum(own, weights, origin, width, currents + target); });
    });
}

HWY_FLATTEN void
correlate(const wiring& wires, activity spikes, const float* currents, float* weights)
{
    const std::size_t width = wires.columns;
    for_each_block(width, [&](auto block) HWY_ATTR {
        for_each_link(wires, spikes,
                      [=](activity own, std::size_t origin, std::size_t target) HWY_ATTR {
                          block.scatter(own, weights, origin, width, currents + target);
                      });
    });
}

HWY_FLATTEN void
sum_rows(activity chosen, const float* matrix, std::size_t stride, std::span<float> sum)
{
    for_each_block(sum.size(),
                   [&](auto block) HWY_ATTR { block.sum(chosen, matrix, 0, stride, sum.data()); });
}

} // namespace gr::neurojscc::snn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::snn {

HWY_EXPORT(spread_floats);
HWY_EXPORT(correlate);
HWY_EXPORT(sum_rows);

void spread_spikes(const wiring& wires, activity spikes, const float* weights, float* currents)
{
    HWY_DYNAMIC_DISPATCH(spread_floats)(wires, spikes, weights, currents);
}

void correlate_spikes(const wiring& wires, activity spikes, const float* currents, float* weights)
{
    HWY_DYNAMIC_DISPATCH(correlate)(wires, spikes, currents, weights);
}

void add_rows(activity chosen, const float* matrix, std::size_t stride, std::span<float> sum)
{
    HWY_DYNAMIC_DISPATCH(sum_rows)(chosen, matrix, stride, sum);
}

} // namespace gr::neurojscc::snn
#endif
