// SPDX-License-Identifier: GPL-3.0-or-later
// The 3x3 median, straight from the pixels. Once each row of a window is sorted, its median is the
// middle of three: the greatest least, the middle middle and the least greatest. Three windows
// share each sorted row.
#include "coding.h"
#include "window_medians.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/small_median.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {

template <class Vector>
HWY_INLINE Vector middle_of(Vector a, Vector b, Vector c)
{
    return hn::Max(hn::Min(a, b), hn::Min(hn::Max(a, b), c));
}

// Filters a vector of pixels in each of a few rows, given the columns of their neighbours.
template <class D, class T>
HWY_INLINE void filter_down(D d,
                            const T* const (&rows)[small_median_least.rows + 2],
                            std::array<std::size_t, 3> columns,
                            T* filtered,
                            std::size_t pitch)
{
    hn::Vec<D> sorted[small_median_least.rows + 2][3];
#pragma GCC unroll 16
    for (std::size_t y = 0; y < small_median_least.rows + 2; ++y) {
        for (std::size_t i = 0; i < 3; ++i)
            sorted[y][i] = hn::LoadU(d, rows[y] + columns[i]);
        sort_lanes(sorted[y]);
        if (y < 2)
            continue;
        // Two windows have rows a and b in common, and so the compiler shares their steps.
        const auto &a = sorted[(y & ~1U) - 1], &b = sorted[y & ~1U], &c = sorted[y % 2 ? y : y - 2];
        hn::StoreU(middle_of(hn::Max(hn::Max(a[0], b[0]), c[0]), middle_of(a[1], b[1], c[1]),
                             hn::Min(hn::Min(a[2], b[2]), c[2])),
                   d, filtered + (y - 2) * pitch + columns[1]);
    }
}

// The last band of rows, and the last vector of each, overlap the ones before.
template <class T>
void filter_pixels(const T* image, extent size, T* filtered)
{
    const hn::ScalableTag<T> d;
    const hn::CappedTag<T, 1> one;
    constexpr std::size_t height = small_median_least.rows;
    const std::size_t last = size.columns - 1;
    for (std::size_t next = 0; next < size.rows; next += height) {
        const std::size_t top = std::min(next, size.rows - height);
        const T* rows[height + 2];
        for (std::size_t y = 0; y < std::size(rows); ++y)
            rows[y] = image + (std::clamp<std::size_t>(top + y, 1, size.rows) - 1) * size.columns;
        T* out = filtered + top * size.columns;
        for (std::size_t column = 1; column < last; column += hn::Lanes(d)) {
            const std::size_t x = std::min(column, last - hn::Lanes(d));
            filter_down(d, rows, {x - 1, x, x + 1}, out, size.columns);
        }
        for (const std::size_t x : {std::size_t{0}, last})
            filter_down(one, rows, {x ? x - 1 : 0, x, x ? x : 1}, out, size.columns);
    }
}

void filter_image(items image, extent size, void* filtered)
{
    with_type(image.type, [&]<class T>(T) {
        filter_pixels(static_cast<const T*>(image.data), size, static_cast<T*>(filtered));
    });
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(filter_image);

void small_median(items image, extent size, void* filtered)
{
    HWY_DYNAMIC_DISPATCH(filter_image)(image, size, filtered);
}

} // namespace gr::neurojscc::algorithms
#endif
