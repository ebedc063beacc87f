// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/byte_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace gr::neurojscc::events {
namespace {

class file_source : public byte_source
{
public:
    explicit file_source(const std::filesystem::path& path)
        : d_name(path.string()), d_descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC))
    {
        check(d_descriptor >= 0);
    }
    file_source(const file_source&) = delete;
    file_source& operator=(const file_source&) = delete;
    ~file_source() override { ::close(d_descriptor); }

    std::size_t read(std::span<std::uint8_t> room) override
    {
        const auto count = ::read(d_descriptor, room.data(), room.size());
        check(count >= 0);
        return count;
    }

private:
    void check(bool succeeded) const
    {
        if (!succeeded)
            fail("cannot read '{}': {}", d_name, std::generic_category().message(errno));
    }

    std::string d_name;
    int d_descriptor;
};

} // namespace

std::string excerpt(std::string_view text)
{
    std::string shown(text.substr(0, 60));
    std::ranges::replace(shown, '\t', ' ');
    std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    return shown;
}

std::string lower_case(std::string_view text)
{
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z')
            c += 'a' - 'A';
    return lower;
}

void refuse_at(const std::string& name, std::uint64_t offset, std::string_view why)
{
    fail("'{}', byte offset {}: {}", name, offset, why);
}

void check_expansion(const std::string& name,
                     std::uint64_t offset,
                     std::uint64_t stored,
                     std::uint64_t expanded)
{
    constexpr std::uint64_t always_allowed = 256 << 20, highest_ratio = 500;
    if (expanded > always_allowed && expanded / highest_ratio > stored)
        refuse_at(name, offset,
                  fmt::format("{} bytes expand to {}; above 256 MiB the limit is {} times", stored,
                              expanded, highest_ratio));
}

byte_stream::byte_stream(const std::filesystem::path& path) : d_name(path.string())
{
    std::error_code problem;
    d_size = std::filesystem::file_size(path, problem);
    require(!problem, "cannot read '{}': {}", d_name, problem.message());
    d_source = std::make_unique<file_source>(path);
}

byte_stream::byte_stream(std::string name, byte_span memory)
    : d_name(std::move(name)), d_window(memory), d_size(memory.size())
{
}

byte_stream::byte_stream(std::string name, std::unique_ptr<byte_source> source, std::uint64_t size)
    : d_name(std::move(name)), d_source(std::move(source)), d_size(size)
{
}

void byte_stream::refill(std::size_t wanted)
{
    constexpr std::size_t usual = 1 << 17; // stays in the second-level cache
    const std::size_t room = std::min<std::uint64_t>(left(), std::max(wanted, usual));
    std::size_t filled = d_window.size();
    if (room > d_capacity) {
        auto larger = std::make_unique_for_overwrite<std::uint8_t[]>(room);
        std::ranges::copy(d_window, larger.get());
        d_buffer = std::move(larger);
        d_capacity = room;
    } else if (filled) {
        std::memmove(d_buffer.get(), d_window.data(), filled);
    }
    d_window = {};
    while (filled < std::min(wanted, room)) {
        const std::size_t count = d_source->read({d_buffer.get() + filled, room - filled});
        if (count == 0)
            refuse("the data ends before its stated size", filled);
        filled += count;
    }
    d_window = {d_buffer.get(), filled};
}

void byte_stream::skip(std::uint64_t count)
{
    for (count = std::min(count, left()); count > 0;) {
        const std::size_t step = std::min<std::uint64_t>(count, peek(1).size());
        d_window = d_window.subspan(step);
        d_offset += step;
        count -= step;
    }
}

byte_span byte_stream::take(std::size_t count, std::string_view what)
{
    if (count > left())
        refuse(fmt::format("the file is cut off in {}", what), left());
    const auto taken = peek(count).first(count);
    skip(count);
    return taken;
}

std::string byte_stream::drop_rest(std::string_view what)
{
    auto warning = fmt::format("'{}' is cut off in its last {}: dropped {} bytes from offset {}",
                               d_name, what, left(), d_offset);
    skip(left());
    return warning;
}

} // namespace gr::neurojscc::events
