// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "events/byte_stream.h"

#include <gnuradio/neurojscc/core/thread_pool.h>

#include <vector>

namespace gr::neurojscc::events {

enum class compression { none, lz4, zstd };

// AEDAT 4's packets on their way from the file to the reader. Zstandard is several times slower
// than all the rest of reading, so in a large file its packets are expanded on several threads.
class packet_queue
{
public:
    static constexpr std::size_t largest_packet = 64 << 20;

    struct packet {
        std::uint64_t offset = 0; // in the file
        byte_span content;        // empty if it is damaged or larger than largest_packet
    };

    packet_queue(compression method, std::uint64_t file_bytes);
    ~packet_queue();

    bool empty() const { return d_taken == d_added; }
    // Whether to add another before taking the first. Packets are added only to an empty queue, or
    // while this is true.
    bool wants_more() const;
    void add(std::uint64_t offset, byte_span stored);
    // Valid until the next add.
    packet take();

private:
    class decompressor;
    struct slot {
        packet result;
        std::vector<std::uint8_t> stored;
        std::vector<std::uint8_t> expanded;
    };

    compression d_method;
    thread_pool d_pool;
    std::vector<decompressor> d_decompressors;
    std::vector<slot> d_slots;
    std::size_t d_added = 0;
    std::size_t d_taken = 0;
    std::size_t d_expected_bytes = 0;
};

} // namespace gr::neurojscc::events
