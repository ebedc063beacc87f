// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/spikes.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/spikes.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t word_bits = 64;
constexpr hn::CappedTag<std::uint8_t, word_bits> bytes;

// One bit for each of the 64 bytes from `first` on; those past the end are silent.
HWY_INLINE std::uint64_t word_at(std::span<const std::uint8_t> spikes, std::size_t first)
{
    const std::uint8_t* source = spikes.data() + first;
    std::array<std::uint8_t, word_bits> tail;
    if (spikes.size() - first < word_bits) {
        tail.fill(0);
        std::copy_n(source, spikes.size() - first, tail.begin());
        source = tail.data();
    }
    std::array<std::uint8_t, 16> silent;
    for (std::size_t i = 0; i < word_bits; i += hn::Lanes(bytes))
        hn::StoreMaskBits(bytes, hn::Eq(hn::LoadU(bytes, source + i), hn::Zero(bytes)),
                          silent.data() + i / 8);
    std::uint64_t word = 0;
    std::memcpy(&word, silent.data(), sizeof word);
    return ~word;
}

std::size_t find_kernel(std::span<const std::uint8_t> spikes, std::uint32_t* indices)
{
    std::size_t found = 0, first = 0;
    // Only AVX-512 packs a vector's chosen lanes quickly enough to beat the branches below.
    const hn::ScalableTag<std::uint32_t> words;
    const hn::Rebind<std::uint8_t, decltype(words)> narrow;
    auto positions = hn::Iota(words, 0);
    for (; HWY_TARGET <= HWY_AVX3 && first + hn::Lanes(words) <= spikes.size();
         first += hn::Lanes(words)) {
        const auto spiked =
            hn::Ne(hn::PromoteTo(words, hn::LoadU(narrow, &spikes[first])), hn::Zero(words));
        hn::StoreU(hn::Compress(positions, spiked), words, indices + found);
        found += hn::CountTrue(words, spiked);
        positions = hn::Add(positions, hn::Set(words, hn::Lanes(words)));
    }
    for (; first < spikes.size(); first += word_bits)
        for (auto word = word_at(spikes, first); word; word &= word - 1)
            indices[found++] = static_cast<std::uint32_t>(first + __builtin_ctzll(word));
    return found;
}

std::size_t count_kernel(std::span<const std::uint8_t> spikes)
{
    std::size_t found = 0;
    for (std::size_t first = 0; first < spikes.size(); first += word_bits)
        found += __builtin_popcountll(word_at(spikes, first));
    return found;
}

void pack_kernel(std::span<const std::uint8_t> spikes, std::uint64_t* words)
{
    for (std::size_t first = 0; first < spikes.size(); first += word_bits)
        words[first / word_bits] = word_at(spikes, first);
}

void unpack_kernel(const std::uint64_t* words, std::span<std::uint8_t> spikes)
{
    const auto* bits = reinterpret_cast<const std::uint8_t*>(words);
    std::size_t i = 0;
    // A mask is read as eight bytes, so the last word is left to the plain loop.
    for (; i + word_bits < spikes.size(); i += hn::Lanes(bytes))
        hn::StoreU(hn::IfThenElseZero(hn::LoadMaskBits(bytes, bits + i / 8), hn::Set(bytes, 1)),
                   bytes, spikes.data() + i);
    for (; i < spikes.size(); ++i)
        spikes[i] = (bits[i / 8] >> (i % 8)) & 1;
}

} // namespace gr::neurojscc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc {

static_assert(std::endian::native == std::endian::little);

HWY_EXPORT(find_kernel);
HWY_EXPORT(count_kernel);
HWY_EXPORT(pack_kernel);
HWY_EXPORT(unpack_kernel);

std::size_t find_spikes(std::span<const std::uint8_t> spikes, std::uint32_t* indices)
{
    return HWY_DYNAMIC_DISPATCH(find_kernel)(spikes, indices);
}

std::size_t count_spikes(std::span<const std::uint8_t> spikes)
{
    return HWY_DYNAMIC_DISPATCH(count_kernel)(spikes);
}

spike_raster::spike_raster(std::size_t steps, std::size_t width)
    : d_steps(steps), d_width(width), d_words(divide_up(steps * width, 64))
{
}

spike_raster::spike_raster(std::size_t width, std::span<const std::uint8_t> spikes)
    : spike_raster(width ? spikes.size() / width : 0, width)
{
    require(d_steps * d_width == spikes.size(), "{} spikes are not whole steps of {}",
            spikes.size(), width);
    HWY_DYNAMIC_DISPATCH(pack_kernel)(spikes, d_words.data());
}

std::size_t spike_raster::count() const
{
    std::size_t found = 0;
    for (const auto word : d_words)
        found += std::popcount(word);
    return found;
}

void spike_raster::unpack(std::span<std::uint8_t> spikes) const
{
    require(spikes.size() == d_steps * d_width, "{} bytes do not hold {} steps of {} spikes",
            spikes.size(), d_steps, d_width);
    HWY_DYNAMIC_DISPATCH(unpack_kernel)(d_words.data(), spikes);
}

} // namespace gr::neurojscc
#endif
