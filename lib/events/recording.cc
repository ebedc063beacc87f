// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/arrays.h"
#include "events/columns.h"

#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/events/dataset.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <set>

namespace gr::neurojscc::events {
namespace {
namespace fs = std::filesystem;

enum class container {
    nmnist,
    aedat,
    prophesee_raw,
    prophesee_dat,
    event_stream,
    text,
    npy,
    npz,
    sound
};

struct known_format {
    container kind;
    std::string_view extension;
    std::string_view signature; // empty if the format has none
};

constexpr std::array<known_format, 14> known_formats{{
    {container::nmnist, ".bin", ""},
    {container::aedat, ".aedat", "#!AER-DAT"},
    {container::aedat, ".aedat2", "#!AER-DAT"},
    {container::aedat, ".aedat4", "#!AER-DAT"},
    {container::prophesee_raw, ".raw", ""},
    {container::prophesee_dat, ".dat", ""},
    {container::event_stream, ".es", "Event Stream"},
    {container::text, ".csv", ""},
    {container::text, ".tsv", ""},
    {container::text, ".txt", ""},
    {container::npy, ".npy", "\x93NUMPY"},
    {container::npz, ".npz", "PK\x03\x04"},
    {container::sound, ".wav", "RIFF"},
    {container::sound, ".flac", "fLaC"},
}};

const known_format* format_by_name(const fs::path& path)
{
    const auto* found = std::ranges::find(known_formats, lower_case(path.extension().string()),
                                          &known_format::extension);
    return found == known_formats.end() ? nullptr : found;
}

container identify(byte_stream& in)
{
    const auto start = as_text(in.peek(16));
    const auto* named = format_by_name(in.name());
    // Four bytes of N-MNIST, or a table's title, could spell a short signature by chance.
    const bool trusts_name =
        named && (named->kind == container::nmnist || named->kind == container::text);
    for (const auto& format : known_formats)
        if (format.signature.size() > (trusts_name ? 4 : 0) &&
            start.starts_with(format.signature) &&
            !(named && named->kind == container::text && format.kind == container::event_stream))
            return format.kind;
    require(named,
            "'{}' is in no format that can be read: .bin, .aedat, .aedat4, .raw, .dat, .es, .npy, "
            ".npz, .csv, .tsv, .txt, .wav or .flac",
            in.name());
    if (!named->signature.empty() && named->kind != container::sound)
        in.refuse(fmt::format("the file does not start as {} files do", named->extension));
    return named->kind;
}

reader_pointer open_aedat(byte_stream in, const read_options& options)
{
    const auto line = as_text(in.peek(12)).substr(0, 12);
    if (line == "#!AER-DAT2.0")
        return open_aedat2(std::move(in), options);
    if (line == "#!AER-DAT4.0")
        return open_aedat4(std::move(in), options);
    in.refuse(
        fmt::format("it starts \"{}\", and only AEDAT 2.0 and 4.0 can be read", excerpt(line)));
}

reader_pointer open_events(container kind, byte_stream in, const read_options& options)
{
    switch (kind) {
    case container::nmnist:
        return open_nmnist(std::move(in), options);
    case container::aedat:
        return open_aedat(std::move(in), options);
    case container::prophesee_raw:
        return open_prophesee_raw(std::move(in), options);
    case container::prophesee_dat:
        return open_prophesee_dat(std::move(in), options);
    case container::event_stream:
        return open_event_stream(std::move(in), options);
    default:
        return open_text(std::move(in), options);
    }
}

byte_span as_octets(std::span<const std::byte> bytes)
{
    return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

class memory_reader : public event_reader
{
public:
    explicit memory_reader(std::shared_ptr<const std::vector<event>> events)
        : d_events(std::move(events)), d_rest(*d_events)
    {
    }

    std::size_t read(std::span<event> room) override
    {
        const auto count = std::min(room.size(), d_rest.size());
        std::ranges::copy(d_rest.first(count), room.begin());
        d_rest = d_rest.subspan(count);
        return count;
    }

private:
    std::shared_ptr<const std::vector<event>> d_events;
    std::span<const event> d_rest;
};

} // namespace

void sensor_size::validate() const
{
    require(is_possible(),
            "a sensor of {} x {} is beyond the limits of 1 to {} a side and {} pixels", width,
            height, longest_side, most_pixels);
}

warning_sink warnings_to_stderr()
{
    constexpr std::size_t most_warnings = 10;
    struct history {
        std::mutex mutex;
        std::set<std::string> printed;
    };
    return [past = std::make_shared<history>()](const std::string& warning) {
        const std::lock_guard lock(past->mutex);
        if (past->printed.size() <= most_warnings && past->printed.insert(warning).second)
            std::fprintf(stderr, "warning: %s\n",
                         past->printed.size() <= most_warnings ? warning.c_str()
                                                               : "more are not shown");
    };
}

void read_options::validate() const
{
    if (!columns.empty()) {
        const auto named = column_names::parse(columns);
        require(named.has(role::t) && named.has(role::x),
                "columns must name t and x, and may name y and p, as in x,y,p,t; not '{}'",
                columns);
    }
    require(time_unit.empty() || time_unit_named(time_unit),
            "the time unit must be s, ms, us or ns, not '{}'", time_unit);
    if (sensor)
        sensor->validate();
}

std::span<event> event_reader::next()
{
    constexpr std::size_t piece = 4096;
    if (!d_buffer)
        d_buffer = std::make_unique_for_overwrite<event[]>(piece);
    return {d_buffer.get(), read({d_buffer.get(), piece})};
}

event_reader& recording::events() const
{
    const auto* reader = std::get_if<reader_pointer>(&content);
    require(reader, "'{}' holds {}, not events", name, kind());
    return **reader;
}

std::string_view recording::kind() const
{
    return std::array{"events", "a sampled signal", "binned spikes"}[content.index()];
}

std::optional<sensor_size> stated_sensor(const byte_stream& in,
                                         std::int64_t width,
                                         std::int64_t height,
                                         const read_options& options)
{
    const auto side = [](std::int64_t length) {
        return static_cast<int>(std::clamp<std::int64_t>(length, 0, sensor_size::longest_side + 1));
    };
    const auto sensor = options.sensor.value_or(sensor_size{side(width), side(height)});
    if (!sensor.is_possible())
        in.refuse(fmt::format("the header claims a sensor of {} x {}; the limit is {} pixels",
                              width, height, sensor_size::most_pixels));
    return sensor;
}

void check_signal(const std::string& name, const sampled_signal& signal)
{
    require(signal.values.size() <= sampled_signal::most_values &&
                signal.channels <= sampled_signal::most_channels,
            "'{}' is beyond a signal's limits of {} values and {} channels", name,
            sampled_signal::most_values, sampled_signal::most_channels);
    const auto bad = std::ranges::find_if(signal.values, [](float v) { return !std::isfinite(v); });
    require(bad == signal.values.end(), "'{}': sample {} is not a finite number", name,
            (bad - signal.values.begin()) / signal.channels);
}

bool is_recording_file(const fs::path& path)
{
    const auto* format = format_by_name(path);
    const auto stem = lower_case(path.stem().string());
    if (!format || stem.starts_with("readme") || stem.starts_with("licen"))
        return false;
    return format->kind != container::text || looks_like_a_table(byte_stream(path));
}

recording open_recording(const fs::path& path, const read_options& options)
{
    options.validate();
    byte_stream in(path);
    switch (const auto kind = identify(in)) {
    case container::npy:
        return interpret(stored_array::from_file([path] { return byte_stream(path); }), options);
    case container::npz:
        return interpret(npz_archive(path), options);
    case container::sound:
        return {in.name(), read_sound(in.name(), as_octets(mapped_file(path).bytes()), options)};
    default:
        return {path.string(), open_events(kind, std::move(in), options)};
    }
}

recording open_recording(const std::string& name,
                         std::span<const std::byte> file,
                         const read_options& options)
{
    options.validate();
    const auto open = [name, file] { return byte_stream(name, as_octets(file)); };
    auto in = open();
    switch (const auto kind = identify(in)) {
    case container::npy:
        return interpret(stored_array::from_file(open), options);
    case container::npz:
        return interpret(npz_archive(name, as_octets(file)), options);
    case container::sound:
        return {name, read_sound(name, as_octets(file), options)};
    default:
        return {name, open_events(kind, std::move(in), options)};
    }
}

recording open_array(const std::string& name,
                     std::string_view header,
                     std::span<const std::byte> values,
                     const read_options& options)
{
    options.validate();
    return interpret(stored_array{name, array_header::parse(name, 0, header),
                                  [name, values] { return byte_stream(name, as_octets(values)); }},
                     options);
}

recording events_in_memory(const std::string& name,
                           std::shared_ptr<const std::vector<event>> events,
                           std::optional<sensor_size> sensor)
{
    reader_pointer reader = std::make_unique<memory_reader>(std::move(events));
    reader->format = "events in memory";
    reader->sensor = sensor;
    return {name, std::move(reader)};
}

std::vector<event> read_all(event_reader& reader)
{
    std::vector<event> all;
    for (auto piece = reader.next(); !piece.empty(); piece = reader.next())
        all.insert(all.end(), piece.begin(), piece.end());
    return all;
}

} // namespace gr::neurojscc::events
