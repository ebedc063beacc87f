// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/aligned.h>

#include "radio/sample_kernels.h"

#include <algorithm>

namespace gr::neurojscc::radio {

// The recent part of a stream of samples, addressed by time. Samples that are not finite become
// zeros, and kernels may read a few vectors past the end.
class sample_window
{
public:
    // The stream starts at time 0, after `history` zeros.
    explicit sample_window(std::size_t history)
        : d_first(-static_cast<std::int64_t>(history)), d_needed(d_first)
    {
        append_zeros(history);
    }

    void append(std::span<const sample> samples) { copy_finite(samples, grow(samples.size())); }
    void append_zeros(std::size_t count) { std::fill_n(grow(count), count, sample{}); }
    void forget_before(std::int64_t time) { d_needed = std::clamp(time, d_needed, end()); }

    const sample* at(std::int64_t time) const { return d_samples.data() + (time - d_first); }
    std::int64_t end() const { return d_first + static_cast<std::int64_t>(d_size); }

private:
    sample* grow(std::size_t count)
    {
        constexpr std::size_t slack = 64;
        if (const auto stale = static_cast<std::size_t>(d_needed - d_first); 2 * stale > d_size) {
            std::copy(at(d_needed), at(end()), d_samples.data());
            d_first = d_needed;
            d_size -= stale;
        }
        d_size += count;
        if (d_samples.size() < d_size + slack)
            d_samples.resize(d_size + slack);
        return &d_samples[d_size - count];
    }

    aligned_vector<sample> d_samples;
    std::size_t d_size = 0;
    std::int64_t d_first;
    std::int64_t d_needed;
};

// Hands `samples` to `take` in pieces that stay in the first-level cache.
template <class Take>
void in_pieces(std::span<const sample> samples, const Take& take)
{
    constexpr std::size_t piece = 2048;
    for (std::size_t first = 0; first < samples.size(); first += piece)
        take(samples.subspan(first, std::min(piece, samples.size() - first)));
}

} // namespace gr::neurojscc::radio
