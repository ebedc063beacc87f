// SPDX-License-Identifier: GPL-3.0-or-later
// iniVation's AEDAT 4: a FlatBuffer that describes the streams in XML, then packets, each a stream
// number, a length and a FlatBuffer that may be compressed, and last an index that we do not need.
#include "events/word_reader.h"

#include <flatbuffers/flatbuffers.h>
#include <lz4frame.h>
#include <pugixml.hpp>
#include <zstd.h>

#include <set>

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t largest_header = 4 << 20, largest_packet = 64 << 20;

enum compression { none, lz4, lz4_high, zstd, zstd_high };

struct io_header : flatbuffers::Table {
    enum : flatbuffers::voffset_t { compression_field = 4, index_field = 6, streams_field = 8 };

    int compression() const { return GetField<std::int32_t>(compression_field, none); }
    std::int64_t index_offset() const { return GetField<std::int64_t>(index_field, -1); }
    auto streams() const { return GetPointer<const flatbuffers::String*>(streams_field); }

    bool Verify(flatbuffers::Verifier& verifier) const
    {
        return VerifyTableStart(verifier) &&
               VerifyField<std::int32_t>(verifier, compression_field, 1) &&
               VerifyField<std::int64_t>(verifier, index_field, 1) &&
               VerifyOffsetRequired(verifier, streams_field) && verifier.VerifyString(streams()) &&
               verifier.EndTable();
    }
};

struct event_packet : flatbuffers::Table {
    enum : flatbuffers::voffset_t { events_field = 4 };
    static constexpr std::size_t event_bytes = 16;

    // Its length counts events, so the caller must check that they all lie in the buffer.
    auto events() const
    {
        return GetPointer<const flatbuffers::Vector<std::uint8_t>*>(events_field);
    }

    bool Verify(flatbuffers::Verifier& verifier) const
    {
        return VerifyTableStart(verifier) && VerifyOffset(verifier, events_field) &&
               verifier.VerifyVector(events()) && verifier.EndTable();
    }
};

// `buffer` must start on a multiple of four bytes.
template <class Root>
const Root* verified_root(byte_span buffer)
{
    flatbuffers::Verifier verifier(buffer.data(), buffer.size());
    const bool is_sound = buffer.size() >= 12 && verifier.VerifyBuffer<Root>(nullptr);
    return is_sound ? flatbuffers::GetRoot<Root>(buffer.data()) : nullptr;
}

class decompressor
{
public:
    explicit decompressor(int method) : d_method(method)
    {
        LZ4F_dctx* context = nullptr;
        if (method == lz4 || method == lz4_high)
            LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
        d_lz4.reset(context);
        if (method == zstd || method == zstd_high)
            d_zstd.reset(ZSTD_createDCtx());
        if (method != none && !d_lz4 && !d_zstd)
            throw std::bad_alloc();
    }

    // Empty if the packet is damaged or larger than largest_packet.
    byte_span expand(byte_span packet)
    {
        if (d_method == none) {
            d_output.assign(packet.begin(), packet.end());
            return d_output;
        }
        for (std::size_t filled = 0;;) {
            if (filled == d_output.size() && filled < largest_packet)
                d_output.resize(std::max<std::size_t>(2 * filled, 1 << 16));
            const auto [read, written, state] = step(packet, std::span(d_output).subspan(filled));
            packet = packet.subspan(read);
            filled += written;
            if (state == finished)
                return std::span(d_output).first(filled);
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

    int d_method;
    std::unique_ptr<LZ4F_dctx, LZ4F_errorCode_t (*)(LZ4F_dctx*)> d_lz4{
        nullptr, LZ4F_freeDecompressionContext};
    std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> d_zstd{nullptr, ZSTD_freeDCtx};
    std::vector<std::uint8_t> d_output;
};

pugi::xml_text attribute(const pugi::xml_node& node, const char* key)
{
    return node.find_child_by_attribute("attr", "key", key).text();
}

class aedat4_reader : public event_reader
{
public:
    aedat4_reader(byte_stream in, const io_header& header, const read_options& options)
        : d_in(std::move(in)), d_warn(options.warn), d_decompressor(header.compression()),
          d_index_offset(header.index_offset())
    {
        constexpr std::array methods{"", " (LZ4)", " (LZ4)", " (Zstandard)", " (Zstandard)"};
        format = std::string("AEDAT 4") + methods.at(header.compression());
        if (d_index_offset >= 0 && d_index_offset < static_cast<std::int64_t>(d_in.offset()))
            d_in.refuse("the header puts the packet index before its own end");
        find_streams(*header.streams(), options);
    }

    std::size_t read(std::span<event> room) override
    {
        while (d_events.empty())
            if (!next_packet())
                return 0;
        const auto bounds = bounds_of(sensor);
        const auto count = std::min(room.size(), d_events.size() / event_packet::event_bytes);
        for (std::size_t i = 0; i < count; ++i) {
            const auto* stored = &d_events[i * event_packet::event_bytes];
            const auto t = little_endian<std::int64_t>(stored);
            const int x = little_endian<std::uint16_t>(stored + 8);
            const int y = little_endian<std::uint16_t>(stored + 10);
            if (x >= bounds.width || y >= bounds.height) [[unlikely]]
                refuse_packet(outside_sensor);
            if (stored[12] > 1 || t > latest_time || t < -latest_time) [[unlikely]]
                refuse_packet("an event has an impossible polarity or time");
            room[i] = make_event(t, x, y, stored[12]);
        }
        d_events = d_events.subspan(count * event_packet::event_bytes);
        return count;
    }

private:
    void find_streams(const flatbuffers::String& xml, const read_options& options)
    {
        pugi::xml_document document;
        if (!document.load_buffer(xml.data(), xml.size()))
            d_in.refuse("the header's list of streams is damaged");
        const auto streams =
            document.child("dv").find_child_by_attribute("node", "name", "outInfo");
        for (const auto& stream : streams.children("node")) {
            const int id = stream.attribute("name").as_int();
            d_streams.insert(id);
            if (std::string_view(attribute(stream, "typeIdentifier").get()) != "EVTS")
                continue;
            if (d_event_stream) {
                d_warn(fmt::format("'{}' has several cameras; reading the first", d_in.name()));
                continue;
            }
            d_event_stream = id;
            const auto info = stream.find_child_by_attribute("node", "name", "info");
            const auto width = attribute(info, "sizeX"), height = attribute(info, "sizeY");
            sensor = width && height
                         ? stated_sensor(d_in, width.as_llong(), height.as_llong(), options)
                         : options.sensor;
        }
        if (!d_event_stream)
            d_in.refuse("the header lists no stream of events");
    }

    [[noreturn]] void refuse_packet(std::string_view why) const
    {
        refuse_at(d_in.name(), d_packet_offset, why);
    }

    // False at the end.
    bool next_packet()
    {
        constexpr std::size_t prefix_bytes = 8;
        d_packet_offset = d_in.offset();
        const std::int64_t before_index = d_index_offset - static_cast<std::int64_t>(d_in.offset());
        if (d_has_ended || before_index == 0 || (d_index_offset < 0 && d_in.left() == 0))
            return false;
        const auto prefix = d_in.peek(prefix_bytes);
        if (prefix.size() < prefix_bytes)
            return end_early();
        const auto stream = little_endian<std::int32_t>(prefix.data());
        const std::size_t length = little_endian<std::uint32_t>(prefix.data() + 4);
        if (!d_streams.contains(stream))
            refuse_packet("a packet belongs to no stream that the header lists");
        if (length > largest_packet)
            refuse_packet(fmt::format("a packet claims {} bytes; the limit is 64 MiB", length));
        if (before_index > 0 && static_cast<std::int64_t>(prefix_bytes + length) > before_index)
            refuse_packet("a packet runs into the packet index");
        if (prefix_bytes + length > d_in.left())
            return end_early();
        d_in.skip(prefix_bytes);
        if (stream == d_event_stream)
            unpack(d_in.take(length, "a packet"));
        else
            d_in.skip(length);
        return true;
    }

    bool end_early()
    {
        d_has_ended = true;
        d_warn(d_in.drop_rest("packet"));
        return false;
    }

    void unpack(byte_span stored)
    {
        const auto buffer = d_decompressor.expand(stored);
        if (buffer.size() < 4)
            refuse_packet("a packet is damaged, or expands past the limit of 64 MiB");
        check_expansion(d_in.name(), d_packet_offset, d_in.offset(), d_expanded += buffer.size());
        const auto* packet = verified_root<event_packet>(buffer.subspan(4)); // after its length
        if (!packet)
            refuse_packet("a packet is damaged");
        if (const auto* events = packet->events()) {
            const byte_span rest(events->data(), buffer.data() + buffer.size());
            if (events->size() > rest.size() / event_packet::event_bytes)
                refuse_packet("a packet claims more events than it holds");
            d_events = rest.first(events->size() * event_packet::event_bytes);
        }
    }

    byte_stream d_in;
    warning_sink d_warn;
    decompressor d_decompressor;
    std::int64_t d_index_offset; // negative if the recorder never wrote one
    std::set<int> d_streams;
    std::optional<int> d_event_stream;
    std::uint64_t d_packet_offset = 0;
    std::uint64_t d_expanded = 0;
    byte_span d_events; // those of the present packet that are still to be read
    bool d_has_ended = false;
};

} // namespace

reader_pointer open_aedat4(byte_stream in, const read_options& options)
{
    in.take(std::string_view("#!AER-DAT4.0\r\n").size(), "its header");
    const auto header_offset = in.offset();
    const auto length = little_endian<std::uint32_t>(in.take(4, "its header").data());
    if (length > largest_header)
        refuse_at(in.name(), header_offset,
                  fmt::format("the header claims {} bytes; the limit is 4 MiB", length));
    const auto stored = in.take(length, "its header");
    const std::vector aligned(stored.begin(), stored.end());
    const auto* header = verified_root<io_header>(aligned);
    if (!header || header->compression() < none || header->compression() > zstd_high)
        refuse_at(in.name(), header_offset, "the header is damaged");
    return std::make_unique<aedat4_reader>(std::move(in), *header, options);
}

} // namespace gr::neurojscc::events
