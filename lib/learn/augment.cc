// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/learn/augment.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace gr::neurojscc::learn {
namespace {

// Where each pixel's spikes go: to no pixel, one or several, since the picture shrinks and grows.
class pixel_map
{
public:
    pixel_map(const grid& shape, const augmentation& most, random_stream& draws)
        : d_first(shape.pixels(), none), d_next(shape.pixels(), none)
    {
        const auto within = [&](double limit) { return draws.uniform(-limit, limit); };
        const auto width = static_cast<double>(shape.width),
                   height = static_cast<double>(shape.height);
        const double angle = within(most.rotation), zoom = 1 + within(most.scale);
        const double cosine = zoom * std::cos(angle), sine = zoom * std::sin(angle);
        const double left = width * (0.5 + within(most.shift)),
                     top = height * (0.5 + within(most.shift));

        // The warp displaces whole rows and columns along both axes, by one wave each.
        const auto wave = [&](std::size_t length, double size) {
            const double amplitude = size * within(most.warp), phase = within(std::numbers::pi);
            const double frequency =
                draws.uniform(0.5, 1.5) * 2 * std::numbers::pi / static_cast<double>(length);
            std::vector<double> offsets(length);
            for (std::size_t i = 0; i < length && amplitude != 0; ++i)
                offsets[i] = amplitude * std::sin(phase + frequency * static_cast<double>(i));
            return offsets;
        };
        const std::array by_row{wave(shape.height, width), wave(shape.height, height)};
        const std::array by_column{wave(shape.width, width), wave(shape.width, height)};

        for (std::uint32_t row = 0, pixel = 0; row < shape.height; ++row)
            for (std::uint32_t column = 0; column < shape.width; ++column, ++pixel) {
                const double u = column + 0.5 - width / 2, v = row + 0.5 - height / 2;
                const double x =
                    left + cosine * u - sine * v + by_row[0][row] + by_column[0][column];
                const double y =
                    top + sine * u + cosine * v + by_row[1][row] + by_column[1][column];
                if (x >= 0 && x < width && y >= 0 && y < height)
                    d_next[pixel] =
                        std::exchange(d_first[static_cast<std::size_t>(y) * shape.width +
                                              static_cast<std::size_t>(x)],
                                      pixel);
            }
    }

    void mark(std::size_t source, std::uint8_t* plane) const
    {
        for (auto pixel = d_first[source]; pixel != none; pixel = d_next[pixel])
            plane[pixel] = 1;
    }

private:
    static constexpr std::uint32_t none = UINT32_MAX;
    std::vector<std::uint32_t> d_first, d_next; // a list of targets for each source
};

} // namespace

void augmentation::validate() const
{
    require_between("rotation", rotation, 0, std::numbers::pi);
    require_between("shift", shift, 0, 0.5);
    require_between("scale", scale, 0, 0.5);
    require_between("warp", warp, 0, 0.5);
    require_between("jitter", jitter, 0, 0.5);
    require_between("drop", drop, 0, 1);
    require_between("add", add, 0, 10);
}

void augment(const spike_raster& example,
             const grid& shape,
             const augmentation& most,
             random_key key,
             std::span<std::uint8_t> out)
{
    random_stream draws(key);
    const pixel_map map(shape, most, draws);
    const auto delay = std::lround(draws.uniform(-most.jitter, most.jitter) *
                                   static_cast<double>(example.steps()));
    const auto offset = static_cast<std::size_t>(delay) * shape.size(); // wraps if early
    const auto dropped = static_cast<float>(draws.uniform(0, most.drop));

    std::ranges::fill(out, 0);
    const std::size_t pixels = shape.pixels();
    const auto words = example.words();
    std::size_t plane = 0;
    std::uint32_t spikes = 0;
    for (std::size_t w = 0; w < words.size(); ++w)
        for (auto word = words[w]; word; word &= word - 1) {
            const std::size_t bit = w * 64 + std::countr_zero(word);
            if (bit - plane >= pixels)
                plane = bit / pixels * pixels;
            if (key.uniform(spikes++) >= dropped && plane + offset < out.size())
                map.mark(bit - plane, &out[plane + offset]);
        }
    for (auto added = std::lround(draws.uniform(0, most.add) * spikes); added > 0; --added)
        out[draws.below(out.size())] = 1;
}

} // namespace gr::neurojscc::learn
