// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/npy.h"

#include <algorithm>

#include <bit>
#include <charconv>
#include <utility>

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t largest_header = 1 << 16, largest_item = 1 << 16;
constexpr std::size_t largest_array = std::size_t{1} << 40;

template <class Stored, class Value>
void convert(const std::uint8_t* first, std::size_t stride, bool swaps, std::span<Value> values)
{
    using boost::endian::order;
    const auto load_all = [&]<order Order>() {
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto* stored = first + i * stride;
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here
            values[i] = boost::endian::endian_load<Stored, sizeof(Stored), Order>(stored);
        }
    };
    swaps ? load_all.template operator()<order::big>()
          : load_all.template operator()<order::little>();
}

template <class Signed, class Value>
void convert_integers(const scalar_type& type,
                      const std::uint8_t* first,
                      std::size_t stride,
                      std::span<Value> values)
{
    if (type.kind == 'i')
        convert<Signed>(first, stride, type.is_big_endian, values);
    else
        convert<std::make_unsigned_t<Signed>>(first, stride, type.is_big_endian, values);
}

template <class Value>
void load_integers(const scalar_type& type,
                   const std::uint8_t* first,
                   std::size_t stride,
                   std::span<Value> values)
{
    switch (type.bytes) {
    case 1:
        return convert_integers<std::int8_t>(type, first, stride, values);
    case 2:
        return convert_integers<std::int16_t>(type, first, stride, values);
    case 4:
        return convert_integers<std::int32_t>(type, first, stride, values);
    default:
        return convert_integers<std::int64_t>(type, first, stride, values);
    }
}

// The header is a Python dictionary with the keys descr, fortran_order and shape.
class header_parser
{
public:
    header_parser(const std::string& name, std::uint64_t offset, std::string_view text)
        : d_name(name), d_end(offset + text.size()), d_rest(text)
    {
    }

    array_header parse()
    {
        bool has_shape = false;
        each_between("{", "}", [&] {
            const auto key = quoted();
            expect(":");
            if (key == "descr" && d_header.fields.empty())
                parse_type();
            else if (key == "fortran_order")
                d_header.is_fortran_order = boolean();
            else if (key == "shape" && !std::exchange(has_shape, true))
                each_between("(", ")", [&] { d_header.shape.push_back(integer()); });
            else
                refuse();
        });
        if (!has_shape || d_header.item_bytes == 0)
            refuse();
        std::size_t bytes = d_header.item_bytes;
        for (const auto length : d_header.shape) {
            if (length > largest_array / bytes)
                refuse("the header claims an array larger than the limit of 1 TiB");
            bytes *= std::max<std::size_t>(length, 1);
            d_header.items *= length;
        }
        return d_header;
    }

private:
    [[noreturn]] void refuse(std::string_view why = "the NumPy header is damaged") const
    {
        refuse_at(d_name, d_end - d_rest.size(), why);
    }

    bool comes(std::string_view token)
    {
        d_rest.remove_prefix(std::min(d_rest.find_first_not_of(' '), d_rest.size()));
        return d_rest.starts_with(token);
    }

    bool accept(std::string_view token)
    {
        const bool found = comes(token);
        d_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token)
    {
        if (!accept(token))
            refuse();
    }

    template <class Item>
    void each_between(std::string_view opening, std::string_view closing, const Item& item)
    {
        expect(opening);
        while (!accept(closing)) {
            item();
            if (!comes(closing))
                expect(",");
        }
    }

    std::string_view quoted()
    {
        expect("'");
        const auto text = d_rest.substr(0, d_rest.find('\''));
        d_rest.remove_prefix(text.size());
        expect("'");
        return text;
    }

    bool boolean()
    {
        if (accept("True"))
            return true;
        expect("False");
        return false;
    }

    std::size_t integer()
    {
        std::size_t value = 0;
        const auto [end, problem] =
            std::from_chars(d_rest.data(), d_rest.data() + d_rest.size(), value);
        if (problem != std::errc())
            refuse();
        d_rest.remove_prefix(end - d_rest.data());
        accept("L"); // Python 2 wrote it
        return value;
    }

    void parse_type()
    {
        d_header.is_structured = comes("[");
        if (!d_header.is_structured)
            return add_field("");
        each_between("[", "]", [&] {
            expect("(");
            if (accept("(")) { // a title, then the name
                quoted();
                expect(",");
            }
            const auto name = quoted();
            accept(")");
            expect(",");
            add_field(name);
            if (!accept(")"))
                refuse("a field that is itself an array cannot be read");
        });
    }

    void add_field(std::string_view name)
    {
        const auto code = quoted(); // such as "<i8"
        if (code == "|O")
            refuse("the array holds pickled Python objects, which are not read");
        scalar_type type{code.size() > 2 ? code[1] : '?', 0, code.starts_with('>')};
        if (code.size() > 2)
            std::from_chars(code.data() + 2, code.data() + code.size(), type.bytes);
        const bool is_bytes = type.kind == 'U' || type.kind == 'S' || type.kind == 'V';
        if (!type.is_number() && !(is_bytes && type.bytes <= largest_item))
            refuse(fmt::format("values of type '{}' cannot be read", excerpt(code)));
        type.bytes *= type.kind == 'U' ? 4 : 1;
        d_header.fields.push_back({std::string(name), type, d_header.item_bytes});
        d_header.item_bytes += type.bytes;
        if (d_header.item_bytes > largest_item)
            refuse("an item is larger than the limit of 64 KiB");
    }

    const std::string& d_name;
    std::uint64_t d_end;
    std::string_view d_rest;
    array_header d_header;
};

} // namespace

bool scalar_type::is_number() const
{
    if (kind == 'f')
        return bytes == 4 || bytes == 8;
    return (kind == 'b' || kind == 'i' || kind == 'u') && bytes <= 8 && std::has_single_bit(bytes);
}

void scalar_type::load(const std::uint8_t* first,
                       std::size_t stride,
                       std::span<double> values) const
{
    if (kind != 'f')
        load_integers(*this, first, stride, values);
    else if (bytes == 4)
        convert<float>(first, stride, is_big_endian, values);
    else
        convert<double>(first, stride, is_big_endian, values);
}

void scalar_type::load(const std::uint8_t* first,
                       std::size_t stride,
                       std::span<std::int64_t> values) const
{
    load_integers(*this, first, stride, values);
}

array_header
array_header::parse(const std::string& name, std::uint64_t offset, std::string_view text)
{
    return header_parser(name, offset, text).parse();
}

array_header array_header::read(byte_stream& in)
{
    const auto start = in.take(8, "its header");
    const int version = start[6];
    if (!as_text(start).starts_with("\x93NUMPY") || version < 1 || version > 3)
        refuse_at(in.name(), 0, "not a NumPy array of version 1, 2 or 3");
    const auto* field = in.take(version == 1 ? 2 : 4, "its header").data();
    const std::size_t length =
        version == 1 ? little_endian<std::uint16_t>(field) : little_endian<std::uint32_t>(field);
    if (length > largest_header)
        in.refuse(fmt::format("the header claims {} bytes; the limit is 64 KiB", length));
    const auto offset = in.offset();
    return parse(in.name(), offset, as_text(in.take(length, "its header")));
}

stored_array stored_array::from_file(const std::function<byte_stream()>& open_file)
{
    auto in = open_file();
    auto header = array_header::read(in);
    return {in.name(), std::move(header), [open_file, start = in.offset()] {
                auto values = open_file();
                values.skip(start);
                return values;
            }};
}

} // namespace gr::neurojscc::events
