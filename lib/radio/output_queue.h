// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace gr::neurojscc::radio {

// Where a stage puts its output, however much an input yields. Items go straight into memory that
// the caller has lent while they fit, and wait here otherwise.
template <class T>
class output_queue
{
public:
    // Room for the next items, valid until the next call.
    std::span<T> append(std::size_t count)
    {
        d_appended += count;
        if (waiting().empty() && count <= room())
            return d_lent.subspan((d_filled += count) - count, count);
        d_backlog.resize(d_backlog.size() + count);
        return std::span(d_backlog).last(count);
    }

    void lend(std::span<T> memory)
    {
        d_lent = memory;
        d_filled = 0;
        drain();
    }
    // Ends the loan and returns the number of items written.
    std::size_t reclaim()
    {
        drain();
        d_lent = {};
        return std::exchange(d_filled, 0);
    }

    std::size_t room() const { return d_lent.size() - d_filled; }
    std::span<const T> waiting() const { return std::span(d_backlog).subspan(d_drained); }
    std::uint64_t appended() const { return d_appended; }

    // Moves waiting items into the lent memory.
    void drain()
    {
        const std::size_t count = std::min(room(), waiting().size());
        std::copy_n(waiting().begin(), count, d_lent.begin() + d_filled);
        d_filled += count;
        d_drained += count;
        if (waiting().empty()) {
            d_backlog.clear();
            d_drained = 0;
        }
    }

private:
    std::span<T> d_lent;
    std::size_t d_filled = 0;
    std::vector<T> d_backlog;
    std::size_t d_drained = 0;
    std::uint64_t d_appended = 0;
};

} // namespace gr::neurojscc::radio
