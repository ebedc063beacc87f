// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Random inputs for the circuits' property tests.

#include "algorithms/coding.h"
#include "testing/testing.h"

#include <gnuradio/neurojscc/core/aligned.h>

#include <rapidcheck.h>

#include <array>
#include <random>

namespace gr::neurojscc::algorithms {

// Values of any item type, with a copy in a type that holds them all exactly.
struct sample {
    item_type type;
    aligned_vector<std::byte> bytes;
    std::vector<long double> exact;

    sample(item_type kind, std::size_t count)
        : type(kind), bytes(count * size_of(kind)), exact(count)
    {
    }

    items view() const { return {bytes.data(), exact.size(), type}; }

    // Reads `exact` from the bytes.
    sample& read()
    {
        with_type(type, [&]<class T>(T) {
            std::copy_n(reinterpret_cast<const T*>(bytes.data()), exact.size(), exact.begin());
        });
        return *this;
    }
};

class dice
{
public:
    explicit dice(std::uint64_t seed) : d_engine(seed) {}

    // From `low` to `high`, both included.
    std::size_t count(std::size_t low, std::size_t high)
    {
        return low + d_engine() % (high - low + 1);
    }
    std::size_t odd(std::size_t high) { return 2 * count(0, high / 2) + 1; }
    bool coin() { return count(0, 1); }
    double real(double low, double high)
    {
        return std::uniform_real_distribution(low, high)(d_engine);
    }
    item_type type() { return static_cast<item_type>(count(0, 9)); }

    // Mostly short, sometimes one, sometimes up to `longest`.
    std::size_t length(std::size_t longest)
    {
        const std::array<std::size_t, 5> limits{1, 9, 70, 300, longest};
        return count(1, std::min(longest, limits[count(0, 4)]));
    }

    // All equal, a few small values of both signs, extreme values, or any bits.
    sample values(item_type kind, std::size_t size)
    {
        const std::size_t style = count(0, 4);
        sample made(kind, size);
        with_type(kind, [&]<class T>(T) {
            T* out = reinterpret_cast<T*>(made.bytes.data());
            for (std::size_t i = 0; i < size; ++i)
                out[i] = style == 0 && i ? out[0] : value<T>(style == 4 ? count(1, 3) : style);
        });
        return made.read();
    }

    // Between two bounds, rounded toward zero for integer types.
    sample between(item_type kind, std::size_t size, double low, double high)
    {
        sample made(kind, size);
        with_type(kind, [&]<class T>(T) {
            std::generate_n(reinterpret_cast<T*>(made.bytes.data()), size, [&] {
                return static_cast<T>(real(is_signed(kind) ? low : std::max(low, 0.0), high));
            });
        });
        return made.read();
    }

private:
    template <class T>
    T value(std::size_t style)
    {
        using limits = std::numeric_limits<T>;
        if (style == 1)
            return static_cast<T>(static_cast<int>(count(0, 6)) - 3);
        const std::array<T, 8> extremes{limits::lowest(),     limits::max(),
                                        limits::min(),        limits::denorm_min(),
                                        limits::infinity(),   static_cast<T>(-limits::infinity()),
                                        static_cast<T>(-T{}), T{}};
        const std::uint64_t bits = d_engine();
        T any{};
        std::memcpy(&any, &bits, sizeof any);
        return style == 2 || std::isnan(any) ? extremes[count(0, 7)] : any;
    }

    std::mt19937_64 d_engine;
};

// Checks a property of seeded inputs with each instruction set.
inline void check_property(void (*property)(dice&))
{
    testing::for_each_instruction_set([property] {
        CPPUNIT_ASSERT(rc::check([property] {
            dice chance(
                *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>())));
            property(chance);
        }));
    });
}

inline void expect(bool holds, const char* what)
{
    if (!holds)
        RC_FAIL(what);
}

} // namespace gr::neurojscc::algorithms
