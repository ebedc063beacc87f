// SPDX-License-Identifier: GPL-3.0-or-later
// Compiled once for each instruction set.
#if defined(NEUROJSCC_KEY_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUROJSCC_KEY_ROW_INL
#undef NEUROJSCC_KEY_ROW_INL
#else
#define NEUROJSCC_KEY_ROW_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A row of keys as whole vectors and a last one, which has zeros after the row's end.
template <class Key>
class key_row
{
public:
    HWY_INLINE key_row(const Key* keys, std::size_t count)
        : d_keys(keys), d_body((count - 1) / hn::Lanes(d) * hn::Lanes(d)), d_count(count),
          d_last(hn::IfThenElseZero(hn::FirstN(d, count - d_body), hn::LoadU(d, keys + d_body)))
    {
    }

    HWY_INLINE Key greatest() const
    {
        const std::size_t lanes = hn::Lanes(d);
        auto most = d_last;
        std::size_t i = 0;
        for (; i + 4 * lanes <= d_body; i += 4 * lanes)
            most = hn::Max(most, hn::Max(hn::Max(at(i), at(i + lanes)),
                                         hn::Max(at(i + 2 * lanes), at(i + 3 * lanes))));
        for (; i < d_body; i += lanes)
            most = hn::Max(most, at(i));
        return hn::GetLane(hn::MaxOfLanes(d, most));
    }

    // The key must be there.
    HWY_INLINE std::size_t find(Key key) const
    {
        const auto wanted = hn::Set(d, key);
        for (std::size_t i = 0; i < d_body; i += hn::Lanes(d))
            if (const auto found = hn::Eq(at(i), wanted); !hn::AllFalse(d, found))
                return i + hn::FindKnownFirstTrue(d, found);
        return d_body + hn::FindKnownFirstTrue(d, hn::Eq(d_last, wanted));
    }

    HWY_INLINE std::size_t count_from(Key least) const
    {
        if (least == 0)
            return d_count;
        const auto below = hn::Set(d, least - 1);
        std::size_t count = hn::CountTrue(d, hn::Gt(d_last, below));
        for (std::size_t i = 0; i < d_body; i += hn::Lanes(d))
            count += hn::CountTrue(d, hn::Gt(at(i), below));
        return count;
    }

    // In one pass without branches: where the greatest key first is, and the sum over some floors
    // of how many keys reach each. No floor may be 0.
    template <std::size_t Floors>
    HWY_INLINE std::pair<std::size_t, std::size_t> survey(const std::array<Key, Floors>& floors,
                                                          Key greatest) const
    {
        auto place = hn::Add(hn::Iota(d, 0), hn::Set(d, d_body)), first = hn::Set(d, d_count);
        auto reaching = hn::Zero(d), keys = d_last;
        for (std::size_t i = d_body;; i -= hn::Lanes(d), keys = at(i)) {
            first = hn::IfThenElse(hn::Eq(keys, hn::Set(d, greatest)), place, first);
            auto here = hn::Zero(d);
            for (const Key floor : floors)
                here = hn::Add(here, hn::VecFromMask(d, hn::Gt(keys, hn::Set(d, floor - 1))));
            reaching = hn::Sub(reaching, here);
            place = hn::Sub(place, hn::Set(d, hn::Lanes(d)));
            if (i == 0)
                return {hn::GetLane(hn::MinOfLanes(d, first)),
                        hn::GetLane(hn::SumOfLanes(d, reaching))};
        }
    }

private:
    HWY_INLINE auto at(std::size_t i) const { return hn::LoadU(d, d_keys + i); }

    static constexpr hn::ScalableTag<Key> d{};
    const Key* d_keys;
    std::size_t d_body;
    std::size_t d_count;
    hn::Vec<hn::ScalableTag<Key>> d_last;
};

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
