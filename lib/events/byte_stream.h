// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/error.h>

#include <boost/endian/conversion.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace gr::neurojscc::events {

using byte_span = std::span<const std::uint8_t>;

inline std::string_view as_text(byte_span bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
T little_endian(const std::uint8_t* bytes)
{
    return boost::endian::endian_load<T, sizeof(T), boost::endian::order::little>(bytes);
}

template <class T>
T big_endian(const std::uint8_t* bytes)
{
    return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(bytes);
}

// The start of a file's text, with anything but printable ASCII replaced, for a message.
std::string excerpt(std::string_view text);

std::string lower_case(std::string_view text);

[[noreturn]] void refuse_at(const std::string& name, std::uint64_t offset, std::string_view why);

// Refuses compressed data that grows more than real recordings do.
void check_expansion(const std::string& name,
                     std::uint64_t offset,
                     std::uint64_t stored,
                     std::uint64_t expanded);

class byte_source
{
public:
    virtual ~byte_source() = default;
    // Returns how many bytes it wrote: none only at the end.
    virtual std::size_t read(std::span<std::uint8_t> room) = 0;
};

// A window that moves forward over a file, an archive's member or memory.
class byte_stream
{
public:
    explicit byte_stream(const std::filesystem::path& path);
    byte_stream(std::string name, byte_span memory);
    byte_stream(std::string name, std::unique_ptr<byte_source> source, std::uint64_t size);

    const std::string& name() const { return d_name; }
    std::uint64_t offset() const { return d_offset; }
    std::uint64_t left() const { return d_size - d_offset; }

    // The next bytes: at least `wanted`, or all that are left. Valid until the next peek.
    byte_span peek(std::size_t wanted)
    {
        if (d_window.size() < wanted && d_window.size() < left())
            refill(wanted);
        return d_window;
    }
    // Moves on by no more than left().
    void skip(std::uint64_t count);
    // Exactly `count` bytes, or an error that `what` is cut off.
    byte_span take(std::size_t count, std::string_view what);

    [[noreturn]] void refuse(std::string_view why, std::uint64_t ahead = 0) const
    {
        refuse_at(d_name, d_offset + ahead, why);
    }
    // Skips the rest, and words a warning that it was an incomplete `what`.
    std::string drop_rest(std::string_view what);

private:
    void refill(std::size_t wanted);

    std::string d_name;
    std::unique_ptr<byte_source> d_source;
    std::unique_ptr<std::uint8_t[]> d_buffer;
    std::size_t d_capacity = 0;
    byte_span d_window;
    std::uint64_t d_offset = 0;
    std::uint64_t d_size = 0;
};

} // namespace gr::neurojscc::events
