// SPDX-License-Identifier: GPL-3.0-or-later
#include "window_medians.h"

#include "coding.h"

namespace gr::neurojscc::algorithms {
namespace {

constexpr std::size_t vector_bytes = 64;

window_medians::method quickest_method(extent window, std::size_t key_bytes)
{
    using enum window_medians::method;
    if (has_fixed_network(window.area()))
        return fixed_network;
    if (window.rows == 1 && window.columns * key_bytes > 80)
        return sorted_window;
    return key_bytes == 1 && window.area() > 121 ? histogram : network;
}

// Leaves out the comparators that cannot affect the middle value.
std::vector<comparator> median_network(std::size_t count)
{
    std::vector<comparator> all, kept;
    for_each_comparator(count, [&](comparator next) { all.push_back(next); });
    std::vector<bool> matters(count);
    matters[count / 2] = true;
    for (auto each = all.rbegin(); each != all.rend(); ++each)
        if (matters[each->low] || matters[each->high]) {
            matters[each->low] = matters[each->high] = true;
            kept.push_back(*each);
        }
    return {kept.rbegin(), kept.rend()};
}

} // namespace

window_medians::window_medians(const filter_config& config)
    : d_type(config.type), d_capacity(chunk_length)
{
    d_band.window = config.window;
    d_band.key_bytes = size_of(config.type);
    d_band.way = quickest_method(d_band.window, d_band.key_bytes);
    const std::size_t area = config.window.area();
    if (d_band.way == method::network) {
        d_band.network = median_network(area);
        d_band.scratch.resize(area * vector_bytes);
    } else if (d_band.way == method::sorted_window) {
        // Each band begins with a sort, which a long band makes up for.
        d_capacity = std::max(d_capacity, 16 * area);
        d_band.scratch.resize(2 *
                              (round_up(area * d_band.key_bytes, vector_bytes) + 2 * vector_bytes));
    } else if (d_band.way == method::histogram) {
        d_capacity = 512; // the counts then fit the second-level cache
    }
    d_band.pitch = round_up((d_capacity + config.window.columns) * d_band.key_bytes, vector_bytes) +
                   vector_bytes;
    d_band.keys.resize(config.window.rows * d_band.pitch);
    d_band.medians.resize(d_band.pitch);
}

void window_medians::start(std::size_t count)
{
    d_band.count = count;
    d_rows = 0;
    if (d_band.way == method::histogram)
        d_band.scratch.assign((count + d_band.window.columns) * byte_levels * sizeof(std::uint16_t),
                              {});
}

std::byte* window_medians::open_row()
{
    if (d_band.way == method::histogram && d_rows >= d_band.window.rows)
        count_row(d_band, oldest_row(), -1);
    return oldest_row();
}

void window_medians::close_row()
{
    if (d_band.way == method::histogram)
        count_row(d_band, oldest_row(), 1);
    ++d_rows;
}

void window_medians::write(void* values)
{
    find_medians(d_band);
    from_exact_keys(d_band.medians.data(), d_band.count, d_type, values);
}

} // namespace gr::neurojscc::algorithms
