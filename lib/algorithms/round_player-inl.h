// SPDX-License-Identifier: GPL-3.0-or-later
// Compiled once for each instruction set.
#if defined(NEUROJSCC_ROUND_PLAYER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUROJSCC_ROUND_PLAYER_INL
#undef NEUROJSCC_ROUND_PLAYER_INL
#else
#define NEUROJSCC_ROUND_PLAYER_INL
#endif

#include "coding.h"

#include <hwy/highway.h>

#include <utility>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Plays rounds among signed integers or floats, which stand for their exact keys. Unsigned numbers,
// and a race for the least, flip some bits of each on the way in.
//
// The winner's digits give the ticks, and a neuron fires in a digit's race if it shares that digit
// and all higher ones with the winner. Many share the first digit, which is seldom new from one
// round to the next, so the one pass over the values counts them for a guess at it. Few share two,
// so later digits look only at the blocks that hold those few.
template <class T>
class round_player
{
public:
    using Bits = hwy::MakeUnsigned<T>;

    // Memory may be read up to `end`.
    round_player(const key_code& code, bool is_unsigned, bool reversed, const void* end)
        : d_code(code), d_end(static_cast<const T*>(end)),
          d_flip((is_unsigned ? sign_bit<Bits> : 0) ^ (reversed ? reversing : 0))
    {
    }

    report spent() const { return {.ticks = d_ticks, .spikes = d_spikes}; }
    // Then the results mean nothing. Infinities of both signs may pass for a NaN.
    bool met_nan() const { return !hn::AllTrue(d, hn::Eq(d_sum, d_sum)); }

    // Returns the winner's index.
    std::size_t operator()(const void* entered, std::size_t count)
    {
        const field runners = enter(static_cast<const T*>(entered), count);
        const auto [best, reaching] = scan(runners);
        const std::uint64_t key = key_of(best);
        std::uint64_t prefix = 0;
        auto place = d_code.digits().begin();
        const auto next_floor = [&] {
            const std::uint64_t value = d_code.value_of(*place, key);
            d_ticks += place->levels - value;
            return least_reaching(prefix += value * (place++)->weight);
        };
        if (d_has_digits) {
            const T floor = next_floor();
            d_spikes += floor == std::exchange(d_guess, floor) ? reaching : scan(runners).second;
        }
        const T second = next_floor();
        list_blocks(runners, second);
        std::size_t tied = thin_blocks(runners, second);
        for (d_spikes += tied; place != d_code.digits().end(); d_spikes += tied)
            if (const T floor = next_floor(); tied > 1)
                tied = thin_blocks(runners, floor);
        return find(runners, best);
    }

    // Plays a round only to guess the first digit of the next.
    void rehearse(const T* values, std::size_t count)
    {
        (*this)(values, count);
        d_ticks = d_spikes = 0;
    }

private:
    static constexpr hn::ScalableTag<T> d{};
    using Vector = hn::Vec<decltype(d)>;
    static constexpr bool is_real = std::is_floating_point_v<T>;
    static constexpr std::size_t lanes = hn::MaxLanes(d), width = 4 * lanes, most_blocks = 128;
    static constexpr Bits reversing = is_real ? sign_bit<Bits> : std::numeric_limits<Bits>::max();
    static constexpr T lowest =
        is_real ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::lowest();

    struct group {
        Vector a, b, c, d;
    };
    // Whole groups, and a last one that is filled up with the lowest value.
    struct field {
        const T* values;
        std::size_t count;
        std::size_t body;
        std::size_t block; // values, in whole groups
        group tail;
    };

    // Reversed, a float's key is one below that of its negative.
    std::uint64_t key_of(T value) const
    {
        if constexpr (is_real)
            return float_key(std::bit_cast<Bits>(value)) - (d_flip != 0);
        return static_cast<Bits>(std::bit_cast<Bits>(value) ^ sign_bit<Bits>);
    }

    T least_reaching(std::uint64_t key) const
    {
        if constexpr (is_real)
            return std::bit_cast<T>(
                float_bits(static_cast<Bits>(std::max(key, key_of(lowest)) + (d_flip != 0))));
        return std::bit_cast<T>(static_cast<Bits>(key ^ sign_bit<Bits>));
    }

    HWY_INLINE group load(const T* at) const
    {
        const Vector flip = hn::BitCast(d, hn::Set(hn::RebindToUnsigned<decltype(d)>(), d_flip));
        return {hn::Xor(hn::LoadU(d, at), flip), hn::Xor(hn::LoadU(d, at + lanes), flip),
                hn::Xor(hn::LoadU(d, at + 2 * lanes), flip),
                hn::Xor(hn::LoadU(d, at + 3 * lanes), flip)};
    }

    HWY_INLINE field enter(const T* values, std::size_t count)
    {
        const std::size_t body = (count - 1) / width * width, rest = count - body;
        const std::size_t block = (body / width / most_blocks + 1) * width;
        const T* last = values + body;
        if (rest == width)
            return {values, count, body, block, load(last)};
        if (static_cast<std::size_t>(d_end - last) < width)
            last = static_cast<const T*>(std::memcpy(d_spare, last, rest * sizeof(T)));
        const auto filled = [rest](Vector vector, std::size_t first) HWY_ATTR {
            const std::size_t inside = std::clamp(rest, first, first + lanes) - first;
            return hn::IfThenElse(hn::FirstN(d, inside), vector, hn::Set(d, lowest));
        };
        const group tail = load(last);
        return {values, count, body, block,
                group{filled(tail.a, 0), filled(tail.b, lanes), filled(tail.c, 2 * lanes),
                      filled(tail.d, 3 * lanes)}};
    }

    HWY_INLINE group at(const field& runners, std::size_t first) const
    {
        return first < runners.body ? load(runners.values + first) : runners.tail;
    }

    static HWY_INLINE Vector most_of(const group& some)
    {
        return hn::Max(hn::Max(some.a, some.b), hn::Max(some.c, some.d));
    }

    static HWY_INLINE std::size_t count_below(const group& some, T floor)
    {
        const Vector bound = hn::Set(d, floor);
        return hn::CountTrue(d, hn::Lt(some.a, bound)) + hn::CountTrue(d, hn::Lt(some.b, bound)) +
               hn::CountTrue(d, hn::Lt(some.c, bound)) + hn::CountTrue(d, hn::Lt(some.d, bound));
    }

    static HWY_INLINE T greatest(Vector most)
    {
        if constexpr (sizeof(T) == 1) { // Highway 1.0 reduces no bytes
            const hn::Repartition<std::int16_t, decltype(d)> pairs;
            most = hn::Max(most, hn::BitCast(d, hn::ShiftLeft<8>(hn::BitCast(pairs, most))));
            return static_cast<T>(hn::GetLane(hn::MaxOfLanes(pairs, hn::BitCast(pairs, most))) >>
                                  8);
        } else {
            return hn::GetLane(hn::MaxOfLanes(d, most));
        }
    }

    // Notes the greatest values of each block. Returns the greatest of all, and how many reach the
    // guess.
    HWY_INLINE std::pair<T, std::size_t> scan(const field& runners)
    {
        Vector most = hn::Set(d, lowest), sum = d_sum;
        std::size_t below = 0;
        const bool counts = d_has_digits;
        const T guess = d_guess;
        const auto take = [&](const group& some) HWY_ATTR {
            below += counts ? count_below(some, guess) : 0;
            if constexpr (is_real)
                sum = hn::Add(sum, hn::Add(hn::Add(some.a, some.b), hn::Add(some.c, some.d)));
            return most_of(some);
        };
        Vector* maxima = d_maxima;
        for (std::size_t i = 0; i <= runners.body; ++maxima) {
            const std::size_t end = std::min(i + runners.block, runners.body + 1);
            Vector here = take(at(runners, i));
            for (i += width; i < end; i += width)
                here = hn::Max(here, take(at(runners, i)));
            most = hn::Max(most, *maxima = here);
        }
        // Only a NaN is kept, lest one row's infinity meet another's.
        d_sum = hn::IfThenZeroElse(hn::Eq(sum, sum), sum);
        return {greatest(most), std::min(runners.count, runners.body + width - below)};
    }

    HWY_INLINE void list_blocks(const field& runners, T floor)
    {
        std::size_t listed = 0;
        const Vector* maxima = d_maxima;
        for (std::size_t first = 0; first <= runners.body; first += runners.block) {
            d_blocks[listed] = static_cast<std::uint32_t>(first);
            listed += !hn::AllTrue(d, hn::Lt(*maxima++, hn::Set(d, floor)));
        }
        d_listed = listed;
    }

    // Returns how many values reach the floor, and keeps only the blocks that hold them.
    HWY_INLINE std::size_t thin_blocks(const field& runners, T floor)
    {
        std::size_t reaching = 0, kept = 0;
        for (const std::uint32_t first : std::span(d_blocks, d_listed)) {
            const std::size_t earlier = reaching;
            for (std::size_t i = first; i < first + runners.block && i <= runners.body; i += width)
                reaching += width - count_below(at(runners, i), floor);
            d_blocks[kept] = first;
            kept += reaching > earlier;
        }
        d_listed = kept;
        return std::min(runners.count, reaching);
    }

    HWY_INLINE std::size_t find(const field& runners, T best) const
    {
        // The lane that holds it, or else a place beyond the group, with no branch.
        const auto place = [best](Vector vector, std::size_t first) HWY_ATTR {
            std::uint64_t bits = 0;
            hn::StoreMaskBits(d, hn::Eq(vector, hn::Set(d, best)),
                              reinterpret_cast<std::uint8_t*>(&bits));
            const auto lane = static_cast<std::size_t>(std::countr_zero(bits));
            return first + lane + lane / 64 * width;
        };
        for (std::size_t i = d_blocks[0]; i <= runners.body; i += width) {
            const group some = at(runners, i);
            const std::size_t found =
                std::min(std::min(place(some.a, 0), place(some.b, lanes)),
                         std::min(place(some.c, 2 * lanes), place(some.d, 3 * lanes)));
            if (found < width)
                return i + found;
        }
        return 0;
    }

    const key_code& d_code;
    const T* d_end;
    Bits d_flip;
    bool d_has_digits = d_code.digits().size() > 1;
    T d_guess = lowest; // the least value that has the winner's first digit
    std::uint64_t d_ticks = 0, d_spikes = 0;
    Vector d_sum = hn::Zero(d);
    Vector d_maxima[most_blocks];
    std::uint32_t d_blocks[most_blocks]; // where those start that may hold the winner
    std::size_t d_listed = 0;
    T d_spare[width] = {};
};

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
