// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/examples.h"

#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>

#include <gnuradio/io_signature.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace gr::neurojscc {
namespace {

std::uint64_t count_in(const pmt::pmt_t& dictionary, const char* name)
{
    const auto value = pmt::dict_ref(dictionary, pmt::intern(name), pmt::PMT_NIL);
    const bool is_count =
        pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0);
    return is_count ? pmt::to_uint64(value) : 0;
}

} // namespace

pmt::pmt_t example_start::key()
{
    static const auto key = pmt::intern("example_start");
    return key;
}

example_start example_start::from_pmt(const pmt::pmt_t& dictionary)
{
    if (!pmt::is_dict(dictionary))
        return {};
    example_start start{count_in(dictionary, "index"), count_in(dictionary, "steps"), {}};
    const auto label = pmt::dict_ref(dictionary, pmt::intern("label"), pmt::PMT_NIL);
    if (!pmt::is_null(label))
        start.label = pmt::write_string(label);
    return start;
}

pmt::pmt_t example_start::to_pmt() const
{
    auto dictionary =
        pmt::dict_add(pmt::make_dict(), pmt::intern("index"), pmt::from_uint64(index));
    dictionary = pmt::dict_add(dictionary, pmt::intern("steps"), pmt::from_uint64(steps));
    return label ? pmt::dict_add(dictionary, pmt::intern("label"), pmt::intern(*label))
                 : dictionary;
}

std::vector<example_piece>
split_at_examples(std::vector<gr::tag_t> tags, std::uint64_t offset, std::size_t count)
{
    std::erase_if(tags, [&](const gr::tag_t& tag) {
        return !pmt::eq(tag.key, example_start::key()) || tag.offset - offset >= count;
    });
    std::ranges::stable_sort(tags, {}, &gr::tag_t::offset);
    std::vector<example_piece> pieces{{0, count, {}}};
    for (const auto& tag : tags) {
        const std::size_t first = tag.offset - offset;
        pieces.back().count = first - pieces.back().first;
        pieces.push_back({first, count - first, example_start::from_pmt(tag.value), tag.value});
    }
    std::erase_if(pieces, [](const example_piece& piece) { return piece.count == 0; });
    return pieces;
}

void size_output_buffer(gr::block& block, std::size_t item_bytes, std::size_t items)
{
    constexpr std::size_t least_bytes = 1 << 18; // above GNU Radio's own choice, which would win
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t wanted = std::max({items, least_bytes / item_bytes, std::size_t{2}});
    block.set_min_output_buffer(
        0, static_cast<long>(round_up(wanted, page / std::gcd(page, item_bytes))));
}

gr::io_signature::sptr spike_signature(const char* what, std::int64_t width)
{
    require_between(what, static_cast<double>(width), 1, 1 << 20);
    return gr::io_signature::make(1, 1, static_cast<int>(width));
}

} // namespace gr::neurojscc
