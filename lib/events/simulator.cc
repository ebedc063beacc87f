// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/events/simulator.h>

#include <algorithm>
#include <array>
#include <complex>

namespace gr::neurojscc::events {
namespace {

using point = std::complex<float>; // x to the right, y downward
constexpr float pi = std::numbers::pi_v<float>;
constexpr int side = simulated_sensor.width, border = 5, scene_side = side + 2 * border;
using scene = std::array<float, std::size_t{scene_side} * scene_side>;
using frame = std::array<float, std::size_t{side} * side>;

// Ways to write each digit. A pair of figures is a point on a grid of 10 x 10, a stroke curves
// smoothly through its points, and a comma starts another stroke.
constexpr std::array<std::array<std::string_view, 2>, 10> handwriting{{
    {"50 12 05 18 49 88 95 82 50", "60 21 05 18 49 77 94 81 41"},
    {"50 55 49", "22 50,50 59"},
    {"12 30 60 82 65 09,09 99", "12 40 81 74 48 19 07 37 68 99"},
    {"11 40 81 73 44,44 85 97 59 08", "10 80,80 44,44 85 87 49 08"},
    {"70 06,06 96,70 79", "10 13 05,05 45 95,80 75 79"},
    {"80 20,20 14,14 54 95 88 49 08", "90 31,31 24,24 64 86 68 39 07"},
    {"70 32 15 18 49 88 86 54 16", "60 23 17 39 78 96 65 37 49"},
    {"00 90,90 39", "02 10,10 50 90,90 74 59,35 95"},
    {"50 21 23 54 86 88 49 18 16 54 82 81 50", "81 40 12 44 77 59 19 26 54 91"},
    {"82 50 11 13 45 83,81 85 79", "82 50 11 13 45 84,81 95 78 49 18"},
}};

// Places the grid's points in the scene, bent by a slow wave so that joined strokes stay joined.
class hand
{
public:
    explicit hand(random_stream& random)
    {
        const auto between = [&](double low, double high) {
            return static_cast<float>(random.uniform(low, high));
        };
        const point turn = std::polar(1.0f, between(-0.2, 0.2));
        d_across = turn * between(10, 16);
        d_down = turn * point{between(-5, 3), between(16, 21)};
        d_centre =
            point{between(-2, 2), between(-2, 2)} + point(scene_side - 1, scene_side - 1) / 2.0f;
        for (auto& [amplitude, frequency, phase] : d_waves) {
            amplitude = point{between(-1, 1), between(-1, 1)};
            frequency = point{between(-6, 6), between(-6, 6)};
            phase = between(0, 2 * pi);
        }
    }

    point place(char column, char row) const
    {
        const float u = (column - '0') / 9.0f - 0.5f, v = (row - '0') / 9.0f - 0.5f;
        point placed = d_centre + u * d_across + v * d_down;
        for (const auto& [amplitude, frequency, phase] : d_waves)
            placed += amplitude * std::sin(frequency.real() * u + frequency.imag() * v + phase);
        return placed;
    }

private:
    struct wave {
        point amplitude; // pixels
        point frequency;
        float phase;
    };
    point d_across, d_down, d_centre;
    std::array<wave, 3> d_waves{};
};

void draw_line(scene& ink, point from, point to, float radius)
{
    const auto range = [&](float a, float b) {
        return std::pair(std::max(0, static_cast<int>(std::min(a, b) - radius)),
                         std::min(scene_side - 1, static_cast<int>(std::max(a, b) + radius + 2)));
    };
    const auto [left, right] = range(from.real(), to.real());
    const auto [top, bottom] = range(from.imag(), to.imag());
    const float dx = (to - from).real(), dy = (to - from).imag();
    const float inverse_length = 1 / (dx * dx + dy * dy + 1e-6f);
    for (int y = top; y <= bottom; ++y)
        for (int x = left; x <= right; ++x) {
            const float u = x - from.real(), v = y - from.imag();
            const float along = std::clamp((u * dx + v * dy) * inverse_length, 0.0f, 1.0f);
            const float off_x = u - along * dx, off_y = v - along * dy;
            const float cover = radius + 0.5f - std::sqrt(off_x * off_x + off_y * off_y);
            float& pixel = ink[y * scene_side + x];
            pixel = std::max(pixel, std::min(cover, 1.0f));
        }
}

// A Catmull-Rom spline, in short lines.
void draw_stroke(scene& ink, const std::vector<point>& points, float radius)
{
    for (std::size_t i = 0; i + 1 < points.size(); ++i) {
        const point a = points[i ? i - 1 : 0], b = points[i], c = points[i + 1];
        const point d = points[std::min(i + 2, points.size() - 1)];
        point from = b;
        for (const float s : {1 / 3.0f, 2 / 3.0f, 1.0f}) {
            const point to =
                b + 0.5f * s *
                        (c - a +
                         s * (2.0f * a - 5.0f * b + 4.0f * c - d + s * (3.0f * (b - c) + d - a)));
            draw_line(ink, std::exchange(from, to), to, radius);
        }
    }
}

// The log of the brightness of a light digit on a dark ground, over that of the ground.
scene draw_digit(int digit, random_stream& random)
{
    const auto strokes = handwriting[digit][random.below(2)];
    const hand writer(random);
    const auto radius = static_cast<float>(random.uniform(0.8, 1.6));
    const auto contrast = static_cast<float>(random.uniform(3, 7));
    scene ink{};
    std::vector<point> stroke;
    for (std::size_t i = 0; i < strokes.size(); i += 3) {
        stroke.push_back(writer.place(strokes[i], strokes[i + 1]));
        if (i + 2 == strokes.size() || strokes[i + 2] == ',')
            draw_stroke(ink, std::exchange(stroke, {}), radius);
    }
    for (float& pixel : ink)
        pixel = pixel > 0 ? std::log(1 + contrast * pixel) : 0;
    return ink;
}

// Three saccades around a triangle, each starting and ending at rest.
class camera_path
{
public:
    explicit camera_path(random_stream& random)
        : d_corners{point(-1, -1), point(0, 1), point(1, -1), point(-1, -1)}
    {
        const auto size = static_cast<float>(random.uniform(1.5, 2.5));
        const point scale = std::polar(size, static_cast<float>(random.uniform(-0.4, 0.4)));
        for (point& corner : d_corners)
            corner *= scale;
    }

    // How far the picture has moved, for `progress` from 0 to 1.
    point shift(float progress) const
    {
        const int leg = std::min(static_cast<int>(3 * progress), 2);
        const float eased = (1 - std::cos(pi * (3 * progress - leg))) / 2;
        return d_corners[leg] + eased * (d_corners[leg + 1] - d_corners[leg]);
    }

private:
    std::array<point, 4> d_corners;
};

void look(const scene& world, point shift, frame& seen)
{
    const float left = border - shift.real(), top = border - shift.imag();
    const int column = static_cast<int>(left), row = static_cast<int>(top);
    const float across = left - column, down = top - row;
    for (int y = 0; y < side; ++y) {
        const float *upper = &world[(row + y) * scene_side + column], *lower = upper + scene_side;
        for (int x = 0; x < side; ++x)
            seen[y * side + x] = (1 - down) * (upper[x] + across * (upper[x + 1] - upper[x])) +
                                 down * (lower[x] + across * (lower[x + 1] - lower[x]));
    }
}

// Each pixel fires when its log brightness has moved by its threshold since it last fired.
class pixel_array
{
public:
    pixel_array(const frame& first, random_stream& random) : d_before(first), d_reference(first)
    {
        const double usual = random.uniform(0.25, 0.4);
        for (float& threshold : d_thresholds)
            threshold = static_cast<float>(usual * random.uniform(0.8, 1.2));
    }

    // Brightness moves evenly from the last frame to this one.
    void expose(const frame& now,
                std::int64_t start_us,
                std::int64_t length_us,
                std::vector<event>& events)
    {
        std::array<std::uint8_t, std::tuple_size_v<frame>> fires{};
        std::array<std::uint32_t, std::tuple_size_v<frame>> firing; // NOLINT: filled just below
        for (std::size_t i = 0; i < now.size(); ++i)
            fires[i] = std::abs(now[i] - d_reference[i]) > d_thresholds[i];
        for (const auto i : std::span(firing).first(find_spikes(fires, firing.data()))) {
            const bool brighter = now[i] > d_reference[i];
            do {
                d_reference[i] += brighter ? d_thresholds[i] : -d_thresholds[i];
                const float when = (d_reference[i] - d_before[i]) / (now[i] - d_before[i]);
                events.push_back(event_at(
                    i,
                    start_us +
                        static_cast<std::int64_t>(std::clamp(when, 0.0f, 0.999f) * length_us),
                    brighter));
            } while (std::abs(now[i] - d_reference[i]) > d_thresholds[i]);
        }
        d_before = now;
    }

    static event event_at(std::size_t pixel, std::int64_t t, bool brighter)
    {
        return {t, static_cast<std::int16_t>(pixel % side), static_cast<std::int16_t>(pixel / side),
                brighter};
    }

private:
    frame d_before;
    frame d_reference;
    frame d_thresholds{};
};

} // namespace

std::vector<event> simulate_digit(int digit, random_key key)
{
    constexpr std::int64_t frame_us = 5000;
    require_between("a digit", digit, 0, 9);
    random_stream random(key);
    const scene world = draw_digit(digit, random);
    const camera_path path(random);
    frame seen{};
    look(world, path.shift(0), seen);
    pixel_array pixels(seen, random);

    const double noise_gap_us = 1e6 / (random.uniform(0.3, 1.5) * seen.size()); // Hz a pixel
    double next_noise_us = 0;
    std::vector<event> events;
    events.reserve(4096);
    for (std::int64_t t = 0; t < simulated_duration_us; t += frame_us) {
        const auto first = std::ssize(events);
        look(world, path.shift(static_cast<float>(t + frame_us) / simulated_duration_us), seen);
        pixels.expose(seen, t, frame_us, events);
        while (next_noise_us < t + frame_us) {
            const auto pixel = random.below(seen.size());
            events.push_back(pixel_array::event_at(pixel, next_noise_us, random.below(2)));
            next_noise_us -= noise_gap_us * std::log(random.uniform());
        }
        std::ranges::sort(events.begin() + first, events.end(), {},
                          [](const event& e) { return e.t << 16 | e.y << 8 | e.x; });
    }
    return events;
}

} // namespace gr::neurojscc::events
