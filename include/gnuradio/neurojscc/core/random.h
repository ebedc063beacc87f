// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

namespace gr::neurojscc {

// Each user of randomness has draws of its own, so one seed can serve a whole link.
enum class stage : std::uint64_t {
    encoder = 1,
    decoder,
    channel_noise,
    channel_fading,
    simulator,
    initialisation,
    shuffling,
    augmentation,
    splitting,
    training_snr,
};

// A counter-based generator. A key is narrowed by coordinates, as in
// random_key(seed, stage).at(epoch).at(example).at(step), and then gives draw i directly. So no
// result depends on buffer sizes, threads or the order of work.
class random_key
{
public:
    constexpr explicit random_key(std::uint64_t seed = 0) : d_state(mix(seed)) {}
    constexpr random_key(std::uint64_t seed, stage user)
        : random_key(random_key(seed).at(static_cast<std::uint64_t>(user)))
    {
    }

    constexpr random_key at(std::uint64_t coordinate) const
    {
        return random_key(d_state ^ mix(~coordinate));
    }

    // random-inl.h computes the same for a vector of indices.
    constexpr std::uint32_t bits(std::uint32_t index) const
    {
        std::uint32_t x = index * spread + low();
        x = (x ^ (x >> 16)) * first_multiplier;
        x = (x ^ (x >> 15) ^ high()) * second_multiplier;
        return x ^ (x >> 15);
    }

    // In (0, 1), on a grid of 2^-23.
    constexpr float uniform(std::uint32_t index) const
    {
        return (static_cast<float>(bits(index) >> 9) + 0.5f) * 0x1p-23f;
    }

    constexpr std::uint64_t state() const { return d_state; }
    constexpr std::uint32_t low() const { return static_cast<std::uint32_t>(d_state); }
    constexpr std::uint32_t high() const { return static_cast<std::uint32_t>(d_state >> 32); }

    static constexpr std::uint32_t spread = 0x9e3779b9;
    static constexpr std::uint32_t first_multiplier = 0x21f0aaad;
    static constexpr std::uint32_t second_multiplier = 0x735a2d97;

private:
    // SplitMix64's step.
    static constexpr std::uint64_t mix(std::uint64_t x)
    {
        x += 0x9e3779b97f4a7c15;
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
        x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
        return x ^ (x >> 31);
    }

    std::uint64_t d_state;
};

// A key's draws, one after another. The distributions of <random> differ between standard
// libraries, which would tie a seed's results to one of them.
class random_stream
{
public:
    explicit random_stream(random_key key) : d_key(key) {}

    std::uint64_t bits() { return random_key(d_key.state() + d_drawn++).state(); }
    // In (0, 1).
    double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
    double uniform(double lowest, double highest)
    {
        return lowest + (highest - lowest) * uniform();
    }
    std::uint64_t below(std::uint64_t bound) { return bits() % bound; }
    double normal()
    {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    template <class T>
    void shuffle(std::span<T> items)
    {
        for (std::size_t left = items.size(); left > 1; --left)
            std::swap(items[left - 1], items[below(left)]);
    }

private:
    random_key d_key;
    std::uint64_t d_drawn = 0;
};

} // namespace gr::neurojscc
