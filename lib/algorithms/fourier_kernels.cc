// SPDX-License-Identifier: GPL-3.0-or-later
// With f reversed, the imaginary part of (f + ig) convolved with itself is twice the correlation.
// So one transform, a square and one transform back do it all. Each transform runs down a strip of
// columns, one in each lane.
#include "fourier_kernels.h"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/fourier_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> d;
constexpr std::size_t lanes = hn::MaxLanes(d);
constexpr std::size_t point = 2 * lanes; // doubles: the real parts, then the imaginary ones

struct complex {
    hn::Vec<decltype(d)> re, im;
};

HWY_INLINE complex load(const double* at) { return {hn::Load(d, at), hn::Load(d, at + lanes)}; }
HWY_INLINE complex plus(complex a, complex b) { return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)}; }
HWY_INLINE complex less(complex a, complex b) { return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)}; }

HWY_INLINE void store(complex value, double* at)
{
    hn::Store(value.re, d, at);
    hn::Store(value.im, d, at + lanes);
}

HWY_INLINE complex times(complex a, complex b)
{
    return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
            hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}

HWY_INLINE complex add_scaled(complex sum, complex a, double factor)
{
    return {hn::MulAdd(a.re, hn::Set(d, factor), sum.re),
            hn::MulAdd(a.im, hn::Set(d, factor), sum.im)};
}

// a - ib and a + ib.
HWY_INLINE void turn_both_ways(complex a, complex b, complex& behind, complex& ahead)
{
    behind = {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)};
    ahead = {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)};
}

// The transform of 2 to 5 points.
template <std::size_t Radix>
HWY_INLINE void butterfly(complex (&x)[Radix])
{
    const complex first = x[0], zero{hn::Zero(d), hn::Zero(d)};
    if constexpr (Radix == 2) {
        x[0] = plus(first, x[1]);
        x[1] = less(first, x[1]);
    } else if constexpr (Radix == 3) {
        const complex sum = plus(x[1], x[2]), gap = less(x[1], x[2]);
        x[0] = plus(first, sum);
        turn_both_ways(add_scaled(first, sum, -0.5), add_scaled(zero, gap, std::numbers::sqrt3 / 2),
                       x[1], x[2]);
    } else if constexpr (Radix == 4) {
        const complex even = plus(first, x[2]), odd = plus(x[1], x[3]);
        turn_both_ways(less(first, x[2]), less(x[1], x[3]), x[1], x[3]);
        x[0] = plus(even, odd);
        x[2] = less(even, odd);
    } else {
        // Of a fifth of a turn, and of two.
        constexpr double cos1 = (std::numbers::phi - 1) / 2, sin1 = 0.95105651629515357;
        constexpr double cos2 = -std::numbers::phi / 2, sin2 = 0.58778525229247313;
        const complex sum1 = plus(x[1], x[4]), gap1 = less(x[1], x[4]);
        const complex sum2 = plus(x[2], x[3]), gap2 = less(x[2], x[3]);
        x[0] = plus(first, plus(sum1, sum2));
        turn_both_ways(add_scaled(add_scaled(first, sum1, cos1), sum2, cos2),
                       add_scaled(add_scaled(zero, gap1, sin1), gap2, sin2), x[1], x[4]);
        turn_both_ways(add_scaled(add_scaled(first, sum1, cos2), sum2, cos1),
                       add_scaled(add_scaled(zero, gap1, sin2), gap2, -sin1), x[2], x[3]);
    }
}

// That of 8, from those of the even and the odd points.
HWY_INLINE void butterfly(complex (&x)[8])
{
    complex even[] = {x[0], x[2], x[4], x[6]}, odd[] = {x[1], x[3], x[5], x[7]}, behind, ahead,
            unused;
    butterfly(even);
    butterfly(odd);
    constexpr double root = std::numbers::sqrt2 / 2; // an eighth of a turn is (1 - i) times this
    turn_both_ways(odd[1], odd[1], behind, unused);
    turn_both_ways(odd[3], odd[3], unused, ahead);
    x[0] = plus(even[0], odd[0]);
    x[4] = less(even[0], odd[0]);
    x[1] = add_scaled(even[1], behind, root);
    x[5] = add_scaled(even[1], behind, -root);
    turn_both_ways(even[2], odd[2], x[2], x[6]);
    x[3] = add_scaled(even[3], ahead, -root);
    x[7] = add_scaled(even[3], ahead, root);
}

// Stockham's transform, which goes back and forth between two strips and leaves the points in
// order.
struct transform {
    std::size_t length;
    const double* turns; // the cosine and minus the sine of each step round the circle

    // Returns the strip that holds the result, and leaves the other in `spare`.
    double* operator()(double* strip, double*& spare) const
    {
        for (std::size_t done = 1, left = length; left > 1; left = length / done) {
            const auto step = left % 5 == 0                 ? &transform::pass<5>
                              : left % 3 == 0               ? &transform::pass<3>
                              : left % 8 == 0 && left != 16 ? &transform::pass<8>
                              : left % 4 == 0               ? &transform::pass<4>
                                                            : &transform::pass<2>;
            done *= (this->*step)(strip, spare, done);
            std::swap(strip, spare);
        }
        return strip;
    }

    // Takes one more factor of the length, after those whose product is `done`, and returns it.
    template <std::size_t Radix>
    std::size_t pass(const double* from, double* to, std::size_t done) const
    {
        const std::size_t part = length / Radix, gap = part * point, run = done * point;
        for (std::size_t step = 0; step < part; step += done, to += (Radix - 1) * run) {
            complex turn[Radix];
#pragma GCC unroll 8
            for (std::size_t k = 1; k < Radix; ++k)
                turn[k] = {hn::Set(d, turns[2 * k * step]), hn::Set(d, turns[2 * k * step + 1])};
            for (const double* end = from + run; from < end; from += point, to += point) {
                complex x[Radix];
#pragma GCC unroll 8
                for (std::size_t k = 0; k < Radix; ++k)
                    x[k] = load(from + k * gap);
                butterfly(x);
#pragma GCC unroll 8
                for (std::size_t k = 0; k < Radix; ++k)
                    store(k && step ? times(x[k], turn[k]) : x[k], to + k * run);
            }
        }
        return Radix;
    }
};

HWY_INLINE void transpose_points(const double* from, double* to)
{
    transpose_square(d, from, point, to, point);
    transpose_square(d, from + lanes, point, to + lanes, point);
}

class correlator
{
public:
    correlator(const fourier_job& job, extent padded, aligned_vector<double>& memory)
        : d_job(job), d_padded(padded)
    {
        const std::size_t strip = (std::max(padded.rows, padded.columns) + lanes) * point;
        const bool is_new = memory.empty();
        memory.resize(2 * (padded.rows + padded.columns + strip + padded.area()) + lanes * point);
        double* next = memory.data();
        for (auto [along, length] :
             {std::pair(&d_down, padded.rows), {&d_across, padded.columns}}) {
            *along = {length, next};
            for (std::size_t i = 0; is_new && i < length; ++i) {
                const double angle =
                    2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
                next[2 * i] = std::cos(angle);
                next[2 * i + 1] = -std::sin(angle);
            }
            next += 2 * length;
        }
        d_strip = next;
        d_spare = next + strip;
        d_plane = next + 2 * strip;
    }

    void run(double* surface)
    {
        for (std::size_t column = 0; column < d_job.size.columns; column += lanes)
            forward_columns(column);
        for (std::size_t row = 0; row < d_padded.rows; row += lanes)
            square_rows(row);
        // From the right, since the last strip spills into the next row.
        for (std::size_t column = round_up(width(), lanes); column; column -= lanes)
            back_columns(column - lanes, surface);
    }

private:
    std::size_t width() const { return 2 * d_job.max_shift.columns + 1; }
    // The plane holds strips of rows, one row in each lane.
    double* at(std::size_t row, std::size_t column) const
    {
        return d_plane + (row / lanes * d_padded.columns + column) * point;
    }

    void forward_columns(std::size_t column)
    {
        const auto [rows, columns] = d_job.size;
        const auto inside = hn::FirstN(d, std::min(lanes, columns - column));
        // At equal norms, neither input drowns in the other's rounding.
        const auto f_scale = hn::IfThenElseZero(inside, hn::Set(d, 1 / d_job.f_norm));
        const auto g_scale = hn::IfThenElseZero(inside, hn::Set(d, 1 / d_job.g_norm));
        const double *f = d_job.f + rows * columns - column - lanes, *g = d_job.g + column;
        double* to = d_strip;
        for (std::size_t row = 0; row < rows; ++row, to += point)
            store({hn::Mul(hn::Reverse(d, hn::LoadU(d, f - row * columns)), f_scale),
                   hn::Mul(hn::LoadU(d, g + row * columns), g_scale)},
                  to);
        std::fill(to, d_strip + d_padded.rows * point, 0);
        d_strip = d_down(d_strip, d_spare);
        for (std::size_t row = 0; row < d_padded.rows; row += lanes)
            transpose_points(d_strip + row * point, at(row, column));
    }

    // Swapping real and imaginary parts turns the transform into its inverse.
    void square_rows(std::size_t row)
    {
        double *const strip = at(row, 0), *spare = d_spare;
        std::fill(at(row, d_job.size.columns), at(row, d_padded.columns), 0);
        double* spectrum = d_across(strip, spare);
        for (double *z = spectrum, *end = z + d_padded.columns * point; z < end; z += point) {
            const complex square = times(load(z), load(z));
            store({square.im, square.re}, z);
        }
        d_across(spectrum, spare); // an even number of passes in all, so it ends in `strip`
    }

    void back_columns(std::size_t column, double* surface)
    {
        const extent size = d_job.size, shift = d_job.max_shift;
        for (std::size_t row = 0; row < d_padded.rows; row += lanes)
            transpose_points(at(row, size.columns - 1 - shift.columns + column),
                             d_strip + row * point);
        d_strip = d_down(d_strip, d_spare);
        const double norms = d_job.f_norm * d_job.g_norm;
        const auto scale = hn::Set(d, norms / 2 / static_cast<double>(d_padded.area()));
        const auto error = hn::Set(d, norms * fourier_error);
        const double* from = d_strip + (size.rows - 1 - shift.rows) * point;
        for (std::size_t row = 0, pitch = width(); row <= 2 * shift.rows; ++row) {
            const auto sum = hn::Mul(hn::Load(d, from + row * point), scale);
            const auto whole = hn::Add(hn::Round(sum), hn::Zero(d)); // never -0
            hn::StoreU(hn::IfThenElse(hn::Le(hn::Abs(hn::Sub(sum, whole)), error), whole, sum), d,
                       surface + row * pitch + column);
        }
    }

    fourier_job d_job;
    extent d_padded;
    transform d_down{}, d_across{};
    double *d_strip, *d_spare, *d_plane;
};

} // namespace

void correlate_image(const fourier_job& job,
                     extent padded,
                     aligned_vector<double>& memory,
                     double* surface)
{
    correlator(job, padded, memory).run(surface);
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(correlate_image);

namespace {

constexpr std::size_t fold = 32; // a vector is correlated as an image of this many columns

// The least multiple of 8 from `least` on with no prime factor above 5.
std::size_t smooth(std::size_t least)
{
    for (std::size_t length = round_up(least, 8);; length += 8) {
        std::size_t rest = length;
        for (const std::size_t prime : {2, 3, 5})
            while (rest % prime == 0)
                rest /= prime;
        if (rest == 1)
            return length;
    }
}

fourier_job as_image(fourier_job job)
{
    if (job.size.rows == 1) {
        job.size = {divide_up(job.size.columns, fold), fold};
        job.max_shift = {std::min(divide_up(job.max_shift.columns, fold), job.size.rows - 1),
                         fold - 1};
    }
    return job;
}

// Room for every shift, so that none wraps around.
extent padded(const fourier_job& image)
{
    return {smooth(image.size.rows + image.max_shift.rows),
            smooth(image.size.columns + image.max_shift.columns)};
}

} // namespace

std::size_t fourier_points(extent size, extent max_shift)
{
    return padded(as_image({nullptr, nullptr, 0, 0, size, max_shift})).area();
}

void correlate_spectra(const fourier_job& job,
                       aligned_vector<double>& memory,
                       aligned_vector<double>& folded,
                       double* surface)
{
    const fourier_job image = as_image(job);
    const auto correlate = HWY_DYNAMIC_DISPATCH(correlate_image);
    if (job.size.rows > 1)
        return correlate(image, padded(image), memory, surface);
    // A shift of the vector is one down and to the right, or one further down and to the left. A
    // row of zeros lies above the image's shifts, and one below.
    constexpr std::size_t width = 2 * fold - 1;
    const std::size_t rows = 2 * image.max_shift.rows + 3, shifts = 2 * job.max_shift.columns + 1;
    folded.resize(rows * width);
    correlate(image, padded(image), memory, &folded[width]);
    std::fill_n(&folded[(rows - 1) * width], width, 0);
    const std::size_t first = rows / 2 * fold - job.max_shift.columns;
    for (std::size_t n = 0; n < shifts;) {
        const std::size_t down = (first + n) / fold, right = (first + n) % fold;
        const double* sums = &folded[down * width + fold - 1];
        const std::size_t end = std::min(fold, right + shifts - n);
        for (std::size_t column = right; column < end; ++column)
            surface[n++] = column ? sums[column] + sums[column + fold - 1] : sums[column];
    }
}

} // namespace gr::neurojscc::algorithms
#endif
