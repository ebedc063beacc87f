// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/packet_queue.h"

#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <thread>

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t batch_packets = 64, batch_bytes = 2 << 20;

std::size_t useful_threads(compression method, std::uint64_t file_bytes)
{
    const bool is_slow = method == compression::zstd && file_bytes > 1 << 20;
    return is_slow ? std::clamp(std::thread::hardware_concurrency(), 1U, 4U) : 1;
}

} // namespace

class packet_queue::decompressor
{
public:
    explicit decompressor(compression method)
    {
        LZ4F_dctx* context = nullptr;
        if (method == compression::lz4)
            LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
        d_lz4.reset(context);
        if (method == compression::zstd)
            d_zstd.reset(ZSTD_createDCtx());
        if (method != compression::none && !d_lz4 && !d_zstd)
            throw std::bad_alloc();
    }

    byte_span expand(byte_span packet, std::vector<std::uint8_t>& output)
    {
        if (!d_lz4 && !d_zstd)
            return packet;
        if (d_zstd) // a damaged packet must not make the next look damaged too
            ZSTD_DCtx_reset(d_zstd.get(), ZSTD_reset_session_only);
        for (std::size_t filled = 0;;) {
            if (filled == output.size() && filled < largest_packet)
                output.resize(std::max<std::size_t>(2 * filled, 1 << 14));
            const auto [read, written, state] = step(packet, std::span(output).subspan(filled));
            packet = packet.subspan(read);
            filled += written;
            if (state == finished)
                return std::span(output).first(filled);
            if (state == damaged || read + written == 0)
                return {};
        }
    }

private:
    enum outcome { unfinished, finished, damaged };
    struct progress {
        std::size_t read;
        std::size_t written;
        outcome state;
    };

    progress step(byte_span input, std::span<std::uint8_t> room)
    {
        if (d_lz4) {
            std::size_t read = input.size(), written = room.size();
            const auto more =
                LZ4F_decompress(d_lz4.get(), room.data(), &written, input.data(), &read, nullptr);
            return LZ4F_isError(more) ? progress{0, 0, damaged}
                                      : progress{read, written, more ? unfinished : finished};
        }
        ZSTD_inBuffer from{input.data(), input.size(), 0};
        ZSTD_outBuffer to{room.data(), room.size(), 0};
        const auto more = ZSTD_decompressStream(d_zstd.get(), &to, &from);
        return ZSTD_isError(more) ? progress{0, 0, damaged}
                                  : progress{from.pos, to.pos, more ? unfinished : finished};
    }

    std::unique_ptr<LZ4F_dctx, LZ4F_errorCode_t (*)(LZ4F_dctx*)> d_lz4{
        nullptr, LZ4F_freeDecompressionContext};
    std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> d_zstd{nullptr, ZSTD_freeDCtx};
};

packet_queue::packet_queue(compression method, std::uint64_t file_bytes)
    : d_method(method), d_pool(useful_threads(method, file_bytes)),
      d_slots(d_pool.size() > 1 ? batch_packets : 1)
{
    while (d_decompressors.size() < d_pool.size())
        d_decompressors.emplace_back(method);
}

packet_queue::~packet_queue() = default;

bool packet_queue::wants_more() const
{
    return d_added < d_slots.size() && d_expected_bytes < batch_bytes;
}

void packet_queue::add(std::uint64_t offset, byte_span stored)
{
    if (empty()) {
        for (auto& used : d_slots) // or each could come to hold a largest packet's memory
            if (d_slots.size() > 1 &&
                used.expanded.size() + used.stored.capacity() > batch_bytes / 2)
                used = {};
        d_added = d_taken = d_expected_bytes = 0;
    }
    auto& next = d_slots[d_added++];
    next.result.offset = offset;
    next.stored.assign(stored.begin(), stored.end());
    // A frame that does not state its size counts as huge, and so ends the batch.
    const auto stated =
        d_method == compression::zstd ? ZSTD_getFrameContentSize(stored.data(), stored.size()) : 0;
    d_expected_bytes += stored.size() + std::min<std::uint64_t>(stated, largest_packet);
}

packet_queue::packet packet_queue::take()
{
    if (d_taken == 0)
        d_pool.run(d_added, [&](std::size_t i, std::size_t worker) {
            auto& [result, stored, expanded] = d_slots[i];
            result.content = d_decompressors[worker].expand(stored, expanded);
        });
    return d_slots[d_taken++].result;
}

} // namespace gr::neurojscc::events
