// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/aligned.h>

#include <sys/mman.h>

#include <new>

namespace gr::neurojscc {

void* allocate_aligned(std::size_t bytes)
{
    constexpr std::size_t line = 64, huge_page = 2 << 20;
    // Spikes pick rows from all over a large matrix, and small pages would miss the TLB on each.
    const std::size_t alignment = bytes >= huge_page / 2 ? huge_page : line;
    const std::size_t size = round_up(bytes + line, alignment);
    void* memory = std::aligned_alloc(alignment, size);
    if (!memory)
        throw std::bad_alloc();
    if (alignment == huge_page)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

} // namespace gr::neurojscc
