// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/arrays.h"

#include <gnuradio/neurojscc/events/front_end.h>

#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t most_examples = 1 << 24;

// Calls use(index of the first, values) for a few thousand values at a time.
template <class Use>
void load_in_pieces(byte_stream& in, const scalar_type& type, std::size_t count, const Use& use)
{
    std::vector<double> piece;
    for (std::size_t first = 0; first < count; first += piece.size()) {
        piece.resize(std::min<std::size_t>(count - first, 4096));
        type.load(in.take(piece.size() * type.bytes, "its values").data(), type.bytes, piece);
        use(first, piece);
    }
}

void require_numbers(const stored_array& array)
{
    require(!array.header.is_structured && array.header.type().is_number(),
            "'{}' does not hold numbers", array.name);
}

// Reorders values whose first index runs fastest so that the last one does.
template <class T>
std::vector<T> to_c_order(const std::vector<T>& values, std::span<const std::size_t> shape)
{
    std::vector<T> ordered(values.size());
    for (std::size_t from = 0; from < values.size(); ++from) {
        std::size_t to = 0, rest = from;
        for (const auto length : shape) {
            to = to * length + rest % length;
            rest /= length;
        }
        ordered[to] = values[from];
    }
    return ordered;
}

// `shape` is [steps, inputs], [steps, rows, columns] or [steps, channels, rows, columns].
grid grid_of(const std::string& name, std::span<const std::size_t> shape)
{
    require(shape.size() >= 2 && shape.size() <= 4,
            "'{}': an example of binned spikes has 2 to 4 axes, steps first, not {}", name,
            shape.size());
    const grid layout = shape.size() == 2   ? grid{shape[1], 1, 1}
                        : shape.size() == 3 ? grid{1, shape[1], shape[2]}
                                            : grid{shape[1], shape[2], shape[3]};
    try {
        front_end{ready_spikes{layout}, shape[0]}.validate();
    } catch (const error& problem) {
        fail("'{}': {}", name, problem.what());
    }
    return layout;
}

// One byte for each value. Counts above one are spikes too.
std::vector<std::uint8_t>
read_spike_bytes(byte_stream& in, const scalar_type& type, std::size_t count)
{
    std::vector<std::uint8_t> spikes(count);
    load_in_pieces(in, type, count, [&](std::size_t first, std::span<const double> values) {
        if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
            in.refuse("a spike is not a number");
        std::ranges::transform(values, spikes.data() + first, [](double v) { return v != 0; });
    });
    return spikes;
}

// `count` examples of the given shape. In Fortran order they are interleaved.
std::vector<binned_spikes>
read_binned(const stored_array& array, std::size_t count, std::span<const std::size_t> shape)
{
    const auto& header = array.header;
    const grid layout = grid_of(array.name, shape);
    const std::size_t size = shape[0] * layout.size();
    auto in = open_whole(array);
    std::vector<std::uint8_t> spikes;
    if (header.is_fortran_order) {
        require(header.items <= front_end::most_spikes,
                "'{}' is too large to read in Fortran order; save it in C order", array.name);
        spikes = to_c_order(read_spike_bytes(in, header.type(), header.items), header.shape);
    }
    const auto next = [&](std::size_t index) -> byte_span {
        if (header.is_fortran_order)
            return std::span(spikes).subspan(index * size, size);
        if (header.item_bytes == 1)
            return in.take(size, "its values");
        return spikes = read_spike_bytes(in, header.type(), size);
    };
    std::vector<binned_spikes> examples;
    examples.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        examples.push_back({layout, spike_raster(layout.size(), next(i))});
    return examples;
}

bool holds_only_spikes(const stored_array& array)
{
    const auto& type = array.header.type();
    if (type.bytes == 1 && type.kind != 'i')
        return true;
    bool only_spikes = true;
    auto in = open_whole(array);
    load_in_pieces(in, type, array.header.items, [&](std::size_t, std::span<const double> values) {
        only_spikes &= std::ranges::all_of(values, [](double v) { return v == 0 || v == 1; });
    });
    return only_spikes;
}

// [samples] or [samples, channels], or [channels, samples] where the shape leaves no doubt.
sampled_signal read_signal(const stored_array& array)
{
    const auto& header = array.header;
    require(header.items <= sampled_signal::most_values,
            "'{}': the header claims {} values, and the limit for a signal is {}", array.name,
            header.items, sampled_signal::most_values);
    auto in = open_whole(array);
    sampled_signal signal{1, 0, std::vector<float>(header.items)};
    load_in_pieces(in, header.type(), header.items, [&](std::size_t first, const auto& values) {
        std::ranges::copy(values, signal.values.data() + first);
    });
    if (header.shape.size() == 2) {
        const bool channels_first = header.shape[0] <= 64 && header.shape[1] >= 8 * header.shape[0];
        signal.channels = header.shape[channels_first ? 0 : 1];
        if (channels_first != header.is_fortran_order && signal.channels > 1)
            signal.values =
                to_c_order(signal.values, std::array{signal.samples(), signal.channels});
    }
    check_signal(array.name, signal);
    return signal;
}

std::string text_of(byte_span stored, const scalar_type& type)
{
    std::string text(as_text(stored));
    if (type.kind == 'U') {
        std::vector<std::int64_t> points(type.bytes / 4);
        scalar_type{'u', 4, type.is_big_endian}.load(stored.data(), 4, points);
        text = boost::locale::conv::utf_to_utf<char>(std::u32string(points.begin(), points.end()));
    }
    return text.substr(0, text.find('\0'));
}

std::vector<std::string> read_labels(const stored_array& array)
{
    const auto& type = array.header.type();
    require(!array.header.is_structured && type.kind != 'V', "'{}' holds neither numbers nor text",
            array.name);
    auto in = open_whole(array);
    std::vector<std::string> labels;
    if (type.is_number())
        load_in_pieces(in, type, array.header.items, [&](std::size_t, const auto& values) {
            for (const double value : values)
                labels.push_back(fmt::format("{}", value));
        });
    while (labels.size() < array.header.items)
        labels.push_back(text_of(in.take(type.bytes, "its values"), type));
    return labels;
}

} // namespace

byte_stream open_whole(const stored_array& array)
{
    auto in = array.open();
    const auto needed = array.header.items * array.header.item_bytes;
    if (in.left() < needed)
        in.refuse(fmt::format("the file is cut off: its header claims {} bytes of values, and it "
                              "holds {}",
                              needed, in.left()),
                  in.left());
    return in;
}

recording interpret(const stored_array& array, const read_options& options)
{
    if (auto reader = open_event_table(array, options))
        return {array.name, std::move(reader)};
    require_numbers(array);
    const auto& shape = array.header.shape;
    require(!shape.empty() && array.header.items > 0, "'{}' is empty or a single number",
            array.name);
    if (shape.size() > 2 || (shape.size() == 2 && holds_only_spikes(array)))
        return {array.name, std::move(read_binned(array, 1, shape)[0])};
    return {array.name, read_signal(array)};
}

recording interpret(const npz_archive& archive, const read_options& options)
{
    require(!is_spike_set(archive), "'{}' is a data set, not one recording", archive.name());
    if (auto reader = open_event_columns(archive, options))
        return {archive.name(), std::move(reader)};
    const auto members = archive.members();
    require(archive.has("events") || members.size() == 1,
            "'{}' must hold arrays called t, x, y and p, or events, or spikes and labels",
            archive.name());
    return interpret(archive.array(members.size() == 1 ? members[0] : "events"), options);
}

bool is_spike_set(const npz_archive& archive)
{
    return archive.has("spikes") && archive.has("labels");
}

labelled_spikes read_spike_set(const npz_archive& archive)
{
    require(is_spike_set(archive), "'{}' must hold arrays called spikes and labels",
            archive.name());
    const auto spikes = archive.array("spikes"), labels = archive.array("labels");
    require_numbers(spikes);
    const std::span shape = spikes.header.shape;
    require(shape.size() >= 3, "'{}' must have axes for examples, steps and inputs", spikes.name);
    require(shape[0] == labels.header.items, "'{}' has {} examples and {} labels", archive.name(),
            shape[0], labels.header.items);
    require(shape[0] <= most_examples, "'{}' claims {} examples; the limit is {}", archive.name(),
            shape[0], most_examples);
    auto names = read_labels(labels);
    return {read_binned(spikes, shape[0], shape.subspan(1)), std::move(names)};
}

} // namespace gr::neurojscc::events
