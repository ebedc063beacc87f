// SPDX-License-Identifier: GPL-3.0-or-later
// Events in NumPy arrays: structured as Tonic has them, a matrix with a row for each event, or an
// archive with an array for each of t, x, y and p.
#include "events/arrays.h"
#include "events/columns.h"
#include "events/word_reader.h"

#include <algorithm>

namespace gr::neurojscc::events {
namespace {

// Values that follow one another in one stream: whole rows, or a single column.
struct strand {
    std::function<byte_stream()> open;
    std::size_t row_bytes;
    std::vector<array_field> columns;
};

struct table {
    std::string name;
    std::vector<strand> strands;
    std::size_t rows = 0;

    table_sample sample(std::size_t most_rows) const
    {
        table_sample values;
        for (const auto& part : strands) {
            auto in = part.open();
            const auto count = std::min<std::size_t>(
                {rows, most_rows, (1 << 20) / part.row_bytes, in.left() / part.row_bytes});
            const auto bytes = in.peek(count * part.row_bytes);
            for (const auto& column : part.columns) {
                auto& cells = values.emplace_back(count);
                if (count && column.type.is_number())
                    column.type.load(bytes.data() + column.offset, part.row_bytes,
                                     std::span(cells));
            }
        }
        return values;
    }
};

// In one comparison.
bool is_within(std::int64_t value, std::int64_t lowest, std::int64_t highest)
{
    return static_cast<std::uint64_t>(value) - lowest <=
           static_cast<std::uint64_t>(highest - lowest);
}

class table_reader : public event_reader
{
public:
    table_reader(const table& source, const table_layout& layout, const read_options& options)
        : d_layout(layout), d_rows_left(source.rows), d_warn(options.warn)
    {
        format = "NumPy";
        sensor = options.sensor;
        d_cells[static_cast<int>(role::p)].fill(1);
        auto role_of_next = layout.roles.begin();
        for (const auto& part : source.strands) {
            auto& added = d_strands.emplace_back(open_strand{part.open(), part.row_bytes, {}});
            for (const auto& column : part.columns)
                if (const role meaning = *role_of_next++; meaning != role::other)
                    added.columns.emplace_back(meaning, column);
            check_length(added, source);
        }
    }

    std::size_t read(std::span<event> room) override
    {
        const std::size_t count = std::min({room.size(), d_rows_left, piece_rows});
        if (count == 0)
            return 0;
        for (auto& part : d_strands) {
            const auto* rows = part.in.peek(count * part.row_bytes).data();
            for (const auto& [meaning, column] : part.columns)
                load(part, rows + column.offset, column.type, meaning, count);
        }
        const auto& [t, x, y, p] = d_cells;
        const auto bounds = bounds_of(sensor);
        for (std::size_t i = 0; i < count; ++i) {
            if (!is_within(x[i], 0, bounds.width - 1) || !is_within(y[i], 0, bounds.height - 1))
                [[unlikely]]
                refuse(d_strands[0], i, outside_sensor);
            if (!is_within(p[i], -1, 1)) [[unlikely]]
                refuse(d_strands[0], i, fmt::format("a polarity is {}, not 0, 1 or -1", p[i]));
            if (!is_within(t[i], -latest_time, latest_time)) [[unlikely]]
                refuse(d_strands[0], i, "a time is out of range");
            room[i] = make_event(t[i], x[i], y[i], p[i] > 0);
        }
        for (auto& part : d_strands)
            part.in.skip(count * part.row_bytes);
        d_rows_left -= count;
        return count;
    }

private:
    static constexpr std::size_t piece_rows = 512;

    struct open_strand {
        byte_stream in;
        std::size_t row_bytes;
        std::vector<std::pair<role, array_field>> columns;
    };

    [[noreturn]] static void refuse(const open_strand& part, std::size_t row, std::string_view why)
    {
        part.in.refuse(why, row * part.row_bytes);
    }

    // The header counts the rows, so a file that lacks more than its last one is refused.
    void check_length(const open_strand& part, const table& source)
    {
        for (const auto& [meaning, column] : part.columns)
            if (!column.type.is_number())
                part.in.refuse(fmt::format("the field '{}' is not a number", excerpt(column.name)));
        const std::size_t present = part.in.left() / part.row_bytes;
        if (present >= source.rows)
            return;
        if (present + 1 < source.rows || source.strands.size() > 1)
            part.in.refuse(fmt::format("the file is cut off: its header claims {} events, and it "
                                       "holds {}",
                                       source.rows, present),
                           part.in.left());
        d_rows_left = present;
        d_warn(fmt::format("'{}' is cut off in its last event: dropped {} bytes from offset {}",
                           source.name, part.in.left() % part.row_bytes,
                           part.in.offset() + present * part.row_bytes));
    }

    void load(const open_strand& part,
              const std::uint8_t* first,
              const scalar_type& type,
              role meaning,
              std::size_t count)
    {
        const auto cells = std::span(d_cells[static_cast<int>(meaning)]).first(count);
        const bool is_float = type.kind == 'f', is_time = meaning == role::t;
        if (is_float)
            type.load(first, part.row_bytes, std::span(d_floats).first(count));
        else
            type.load(first, part.row_bytes, cells);
        if (!is_float && (!is_time || d_layout.unit == time_unit::us))
            return;
        for (std::size_t i = 0; i < count; ++i) {
            const auto value = is_float ? number::from(d_floats[i]) : number{cells[i], 0};
            if (value && value->fraction != 0 && (!is_time || d_layout.needs_whole_times))
                refuse(part, i,
                       is_time ? fraction_in_whole_times
                               : "a coordinate or polarity has a fraction");
            const auto cell = !value    ? std::nullopt
                              : is_time ? to_microseconds(*value, d_layout.unit)
                                        : value->whole;
            if (!cell)
                refuse(part, i, "a value is out of range or is not a number");
            cells[i] = *cell;
        }
    }

    table_layout d_layout;
    std::size_t d_rows_left;
    warning_sink d_warn;
    std::vector<open_strand> d_strands;
    std::array<std::array<std::int64_t, piece_rows>, 4> d_cells{}; // by role
    std::array<double, piece_rows> d_floats{};
};

// For columns that have names, which the options cannot overrule.
reader_pointer open_named(const table& source, read_options options)
{
    std::vector<std::string_view> names;
    for (const auto& part : source.strands)
        for (const auto& column : part.columns)
            names.push_back(column.name);
    const column_names named(names);
    require(named.has(role::t) && named.has(role::x),
            "'{}' has no fields called t and x; events need those, and may have y and p",
            source.name);
    const auto time = std::ranges::find(named.roles, role::t) - named.roles.begin();
    table times{source.name, {}, source.rows};
    for (const auto& part : source.strands)
        for (const auto& column : part.columns)
            if (column.name.data() == names[time].data())
                times.strands.push_back({part.open, part.row_bytes, {column}});
    const bool has_fractions = times.strands[0].columns[0].type.kind == 'f';
    // With the times alone to judge, choose_layout settles only their unit.
    options.columns = names[time];
    auto layout = choose_layout(source.name, column_names(),
                                times.sample(has_fractions ? 1 << 14 : 16), options);
    layout.roles = named.roles;
    return std::make_unique<table_reader>(source, layout, options);
}

table matrix_table(const stored_array& array)
{
    const auto& header = array.header;
    const std::size_t columns = header.shape[1], bytes = header.item_bytes;
    table matrix{array.name, {}, header.shape[0]};
    if (!header.is_fortran_order)
        matrix.strands.push_back({array.open, columns * bytes, {}});
    for (std::size_t i = 0; i < columns; ++i) {
        if (!header.is_fortran_order) {
            matrix.strands[0].columns.push_back({"", header.type(), i * bytes});
            continue;
        }
        const auto open_column = [array, start = i * matrix.rows * bytes] {
            auto in = open_whole(array);
            in.skip(start);
            return in;
        };
        matrix.strands.push_back({open_column, bytes, header.fields});
    }
    return matrix;
}

} // namespace

reader_pointer open_event_table(const stored_array& array, const read_options& options)
{
    const auto& header = array.header;
    if (header.is_structured)
        return open_named(
            {array.name, {{array.open, header.item_bytes, header.fields}}, header.items}, options);
    const std::size_t columns =
        options.columns.empty() ? 4 : column_names::parse(options.columns).roles.size();
    if (header.shape.size() != 2 || header.shape[1] != columns || !header.type().is_number())
        return nullptr;
    const auto matrix = matrix_table(array);
    const auto sample = matrix.sample(1 << 14);
    if (options.columns.empty() && !looks_like_events(sample))
        return nullptr;
    const auto assumed = matrix.rows ? column_names() : column_names::parse("t,x,y,p");
    return std::make_unique<table_reader>(
        matrix, choose_layout(array.name, assumed, sample, options), options);
}

reader_pointer open_event_columns(const npz_archive& archive, const read_options& options)
{
    const auto members = archive.members();
    const column_names named({members.begin(), members.end()});
    if (!named.has(role::t) || !named.has(role::x))
        return nullptr;
    table columns{archive.name(), {}, 0};
    for (std::size_t i = 0; i < members.size(); ++i) {
        if (named.roles[i] == role::other)
            continue;
        const auto array = archive.array(members[i]);
        const auto& header = array.header;
        require(!header.is_structured && (columns.strands.empty() || header.items == columns.rows),
                "'{}': t, x, y and p must be plain arrays of one length", archive.name());
        columns.rows = header.items;
        columns.strands.push_back(
            {array.open, header.item_bytes, {{members[i], header.type(), 0}}});
    }
    return open_named(columns, options);
}

} // namespace gr::neurojscc::events
