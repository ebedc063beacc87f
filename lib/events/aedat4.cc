// SPDX-License-Identifier: GPL-3.0-or-later
// iniVation's AEDAT 4: a FlatBuffer that describes the streams in XML, then packets, each a stream
// number, a length and a FlatBuffer that may be compressed, and last an index that we do not need.
#include "events/packet_queue.h"
#include "events/word_reader.h"

#include <flatbuffers/flatbuffers.h>
#include <pugixml.hpp>

#include <set>

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t largest_header = 4 << 20;

// By the header's number. The format tells fast from thorough compression, which read alike.
constexpr std::array<std::pair<compression, const char*>, 5> methods{
    {{compression::none, "AEDAT 4"},
     {compression::lz4, "AEDAT 4 (LZ4)"},
     {compression::lz4, "AEDAT 4 (LZ4)"},
     {compression::zstd, "AEDAT 4 (Zstandard)"},
     {compression::zstd, "AEDAT 4 (Zstandard)"}}};

struct io_header : flatbuffers::Table {
    enum : flatbuffers::voffset_t { compression_field = 4, index_field = 6, streams_field = 8 };

    std::size_t method() const { return GetField<std::uint32_t>(compression_field, 0); }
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

pugi::xml_text attribute(const pugi::xml_node& node, const char* key)
{
    return node.find_child_by_attribute("attr", "key", key).text();
}

class aedat4_reader : public event_reader
{
public:
    aedat4_reader(byte_stream in, const io_header& header, const read_options& options)
        : d_in(std::move(in)), d_warn(options.warn),
          d_packets(methods.at(header.method()).first, d_in.left()),
          d_index_offset(header.index_offset())
    {
        format = methods.at(header.method()).second;
        if (d_index_offset >= 0 && d_index_offset < static_cast<std::int64_t>(d_in.offset()))
            d_in.refuse("the header puts the packet index before its own end");
        find_streams(*header.streams(), options);
    }

    std::size_t read(std::span<event> room) override
    {
        while (d_events.empty()) {
            if (d_packets.empty() && !queue_packets())
                return 0;
            unpack(d_packets.take());
        }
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
    bool queue_packets()
    {
        while ((d_packets.empty() || d_packets.wants_more()) && next_packet()) {
        }
        return !d_packets.empty();
    }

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
        if (length > packet_queue::largest_packet)
            refuse_packet(fmt::format("a packet claims {} bytes; the limit is 64 MiB", length));
        if (before_index > 0 && static_cast<std::int64_t>(prefix_bytes + length) > before_index)
            refuse_packet("a packet runs into the packet index");
        if (prefix_bytes + length > d_in.left())
            return end_early();
        d_in.skip(prefix_bytes);
        if (stream == d_event_stream)
            d_packets.add(d_packet_offset, d_in.take(length, "a packet"));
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

    void unpack(const packet_queue::packet& next)
    {
        const auto buffer = next.content;
        d_packet_offset = next.offset;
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
    packet_queue d_packets;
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
    if (!header || header->method() >= methods.size())
        refuse_at(in.name(), header_offset, "the header is damaged");
    return std::make_unique<aedat4_reader>(std::move(in), *header, options);
}

} // namespace gr::neurojscc::events
