// SPDX-License-Identifier: GPL-3.0-or-later
// WAV and FLAC, through libsndfile.
#include "events/formats.h"

#include <sndfile.h>

#include <algorithm>

namespace gr::neurojscc::events {
namespace {

struct memory_file {
    byte_span bytes;
    sf_count_t position = 0;

    static memory_file& of(void* self) { return *static_cast<memory_file*>(self); }
    static sf_count_t length(void* self) { return std::ssize(of(self).bytes); }
    static sf_count_t tell(void* self) { return of(self).position; }

    static sf_count_t seek(sf_count_t offset, int whence, void* self)
    {
        const auto from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(self) : length(self);
        return of(self).position = from + std::clamp(offset, -from, length(self) - from);
    }

    static sf_count_t read(void* room, sf_count_t count, void* self)
    {
        count = std::clamp<sf_count_t>(count, 0, length(self) - tell(self));
        std::copy_n(of(self).bytes.data() + tell(self), count, static_cast<std::uint8_t*>(room));
        of(self).position += count;
        return count;
    }
};

// libsndfile reads what there is of a short file and says nothing.
void warn_if_cut_off(const std::string& name, byte_span file, const read_options& options)
{
    constexpr std::uint32_t least_placeholder = 0x7fff0000; // from a writer that could not seek
    if (file.size() < 8 || !as_text(file).starts_with("RIFF"))
        return;
    const std::size_t stated = little_endian<std::uint32_t>(file.data() + 4);
    if (stated < least_placeholder && stated + 8 > file.size() + 1)
        options.warn(fmt::format("'{}' is cut off at offset {}: its last {} bytes are missing",
                                 name, file.size(), stated + 8 - file.size()));
}

} // namespace

sampled_signal read_sound(const std::string& name, byte_span file, const read_options& options)
{
    memory_file memory{file};
    SF_VIRTUAL_IO calls{memory_file::length, memory_file::seek, memory_file::read, nullptr,
                        memory_file::tell};
    SF_INFO info{};
    const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound(
        sf_open_virtual(&calls, SFM_READ, &info, &memory), sf_close);
    if (!sound)
        refuse_at(name, memory.position, sf_strerror(nullptr));
    warn_if_cut_off(name, file, options);

    sampled_signal signal{
        static_cast<std::size_t>(info.channels), static_cast<double>(info.samplerate), {}};
    std::vector<float> piece(signal.channels * 4096);
    while (const auto count = sf_read_float(sound.get(), piece.data(), std::ssize(piece))) {
        signal.values.insert(signal.values.end(), piece.begin(), piece.begin() + count);
        if (signal.values.size() > sampled_signal::most_values)
            break;
    }
    if (sf_error(sound.get()))
        refuse_at(name, memory.position, sf_strerror(sound.get()));
    check_signal(name, signal);
    return signal;
}

} // namespace gr::neurojscc::events
