// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <cstdlib>
#include <vector>

namespace gr::neurojscc {

// Memory that starts on a cache line and has one more after its end, so that a kernel may load a
// whole vector at the last element. It is released by std::free.
void* allocate_aligned(std::size_t bytes);

template <class T>
struct aligned_allocator {
    using value_type = T;

    aligned_allocator() = default;
    template <class Other>
    aligned_allocator(const aligned_allocator<Other>& /*other*/)
    {
    }

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
    bool operator==(const aligned_allocator&) const = default;
};

template <class T>
using aligned_vector = std::vector<T, aligned_allocator<T>>;

constexpr std::size_t divide_up(std::size_t value, std::size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

} // namespace gr::neurojscc
