// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// How spike streams mark their examples.

#include <gnuradio/block.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gr::neurojscc {

// The example_start tag, on an example's first step.
struct example_start {
    std::uint64_t index = 0;
    std::uint64_t steps = 0; // 0 if unknown
    std::optional<std::string> label;

    static pmt::pmt_t key();
    // A dictionary. Keys that it lacks keep their defaults.
    static example_start from_pmt(const pmt::pmt_t& dictionary);
    pmt::pmt_t to_pmt() const;
};

// A stretch of one call's items that lies within one example.
struct example_piece {
    std::size_t first = 0;
    std::size_t count = 0;
    std::optional<example_start> start;  // set if the example begins with the piece
    pmt::pmt_t tag_value = pmt::PMT_NIL; // with any other keys that the tag has
};

// Cuts the `count` items from stream offset `offset` at the example_start tags among `tags`.
std::vector<example_piece>
split_at_examples(std::vector<gr::tag_t> tags, std::uint64_t offset, std::size_t count);

// Sets a block's output buffer to at least `items` and to whole pages, which keeps GNU Radio from
// warning about item sizes that are not a power of two.
void size_output_buffer(gr::block& block, std::size_t item_bytes, std::size_t items = 0);

// For start(). GNU Radio records a buffer's size as its maximum, and on the next start ignores the
// minimum in favour of that, with a warning.
inline void keep_buffer_size(gr::block& block) { block.set_max_output_buffer(0, -1); }

// One stream with a byte for each of `width` things. Refuses a bad width, naming it as `what`.
gr::io_signature::sptr spike_signature(const char* what, std::int64_t width);

} // namespace gr::neurojscc
