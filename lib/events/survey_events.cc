// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/binning.h"
#include "events/survey.h"

#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/events/summary.h>

#include <cmath>
#include <numeric>

namespace gr::neurojscc::events {
namespace {

// N-MNIST's 34 x 34 just fits, and larger grids cost more than they give.
constexpr std::size_t most_cells = 1200;

struct named_summary : event_summary {
    std::string name;
};

void choose_sensor(event_binning& binning, const std::vector<named_summary>& all, bool may_differ)
{
    const named_summary* largest = nullptr;
    sensor_size extent;
    for (const auto& one : all) {
        extent = {std::max(extent.width, one.extent.width),
                  std::max(extent.height, one.extent.height)};
        if (!one.stated_sensor)
            continue;
        const auto ours = *one.stated_sensor;
        const auto theirs = largest ? largest->stated_sensor.value_or(ours) : ours;
        if (ours != theirs && !may_differ)
            fail("'{}' comes from a sensor of {} x {}, and '{}' from one of {} x {}; --fit-sensor "
                 "scales them to one size",
                 one.name, ours.width, ours.height, largest->name, theirs.width, theirs.height);
        if (ours.pixels() >= theirs.pixels()) {
            largest = &one;
            binning.sensor = ours;
        }
    }
    binning.sensor_stated = largest != nullptr;
    if (!largest)
        binning.sensor = likely_sensor(extent);
    binning.sensor.validate();
    binning.least_reach = 1;
    for (const auto& one : all)
        binning.least_reach =
            std::min(binning.least_reach,
                     std::max(static_cast<double>(one.extent.width) / binning.sensor.width,
                              static_cast<double>(one.extent.height) / binning.sensor.height));
}

// Rounded up to two figures, or three if the first is small.
std::int64_t usual_duration_us(const std::vector<named_summary>& all)
{
    std::vector<std::int64_t> durations(all.size());
    std::ranges::transform(all, durations.begin(), &event_summary::duration_us);
    const std::size_t usual = quantile(durations, covered_share) + 1;
    std::size_t unit = 1;
    while (unit * 500 < usual)
        unit *= 10;
    return round_up(usual, unit);
}

polarity_mode useful_polarity(const std::vector<named_summary>& all)
{
    const bool has_on = std::ranges::any_of(all, [](auto& one) { return one.on_events > 0; });
    const bool has_off =
        std::ranges::any_of(all, [](auto& one) { return one.on_events < one.events; });
    return has_on && has_off ? polarity_mode::both : polarity_mode::merge;
}

int smallest_pool(const region& crop)
{
    int pool = 1;
    while (divide_up(crop.width, pool) * divide_up(crop.height, pool) > most_cells)
        ++pool;
    return pool;
}

// The first and the number of the places on one axis that hold nearly all that stands out from the
// background, with a margin. All of them, if most events are background.
std::pair<int, int> busy_stretch(std::vector<double> counts)
{
    constexpr double tail = 0.002, margin = 0.1;
    const int length = std::ssize(counts);
    const double background = quantile(counts, 0.1);
    const double total = std::reduce(counts.begin(), counts.end());
    const auto raw = counts;
    for (int i = 0; i < length; ++i) {
        // No more than the larger neighbour, or a hot pixel's line would stand out.
        const double beside = std::max(i > 0 ? raw[i - 1] : 0, i + 1 < length ? raw[i + 1] : 0);
        counts[i] =
            std::max(0.0, std::min(raw[i], beside) - 1.25 * background - 5 * std::sqrt(background));
    }
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    if (counts.back() <= total / 4)
        return {0, length};
    const int first = std::ranges::upper_bound(counts, tail * counts.back()) - counts.begin();
    const int last = std::ranges::lower_bound(counts, (1 - tail) * counts.back()) - counts.begin();
    const int extra = static_cast<int>(margin * (last - first)) + 1;
    const int from = std::max(first - extra, 0);
    return {from, std::min(last + extra + 1, length) - from};
}

// Pooling would blur away something small on a large sensor. `whole` has no crop or pooling.
region busy_region(survey& examples, const event_binning& whole)
{
    constexpr int most_from_a_pixel = 16; // so that hot ones do not outweigh the scene
    const auto [width, height] = whole.sensor;
    const auto profiles = examples.collect(survey::sample, [&](const recording& input) {
        std::vector<std::uint8_t> fired(whole.sensor.pixels());
        std::vector<double> profile(whole.sensor.width + whole.sensor.height);
        visit_selected(whole, input, examples.reading, [&](auto selected, auto& mapper, auto) {
            for (const event& e : selected)
                if (const std::uint32_t pixel = mapper.cell_finder()(e);
                    fired[pixel] < most_from_a_pixel) {
                    ++fired[pixel];
                    ++profile[pixel % whole.sensor.width];
                    ++profile[whole.sensor.width + pixel / whole.sensor.width];
                }
        });
        return profile;
    });
    std::vector<double> sum(width + height);
    for (const auto& profile : profiles)
        std::ranges::transform(sum, profile, sum.begin(), std::plus());
    const auto [x, columns] = busy_stretch({sum.begin(), sum.begin() + width});
    const auto [y, rows] = busy_stretch({sum.begin() + width, sum.end()});
    const bool is_worthwhile = 2 * sensor_size{columns, rows}.pixels() < whole.sensor.pixels();
    return is_worthwhile ? region{x, y, columns, rows} : whole.crop;
}

// How many pixels fire in a window, on average over one example.
double
mean_activity(const event_binning& binning, const recording& input, const read_options& options)
{
    std::vector<std::uint8_t> last_window;
    double pixels = 0;
    visit_selected(binning, input, options, [&](auto selected, auto& mapper, auto start_us) {
        last_window.resize(mapper.source().pixels());
        const double windows_per_us = static_cast<double>(activity_windows) / binning.duration_us;
        for (const event& e : selected)
            if (e.t >= start_us && e.t < start_us + binning.duration_us) {
                const auto window =
                    static_cast<std::uint8_t>(1 + (e.t - start_us) * windows_per_us);
                pixels +=
                    std::exchange(last_window[e.y * mapper.source().width + e.x], window) != window;
            }
    });
    return pixels / activity_windows;
}

// Where cells are large, noise alone can set them all. Raises the count until few enough spike.
int useful_events_per_spike(survey& examples, front_end front)
{
    constexpr double crowded = 0.2, comfortable = 0.1;
    auto& count = std::get<event_binning>(front.coding).events_per_spike;
    const auto density = [&] {
        const auto spikes = examples.collect(13, [&](const recording& input) {
            return static_cast<double>(front.bin(input, examples.reading).count());
        });
        return std::reduce(spikes.begin(), spikes.end()) /
               static_cast<double>(spikes.size() * front.steps * front.shape().size());
    };
    double now = density();
    for (const bool is_crowded = now > crowded; is_crowded && now > comfortable && count < 30000;) {
        const int before = std::exchange(count, count + 1 + count / 3);
        now = density();
        if (now < comfortable / 20)
            return before; // all cells have about the same count, and would all fall silent
    }
    return count;
}

std::int64_t microseconds(const char* name, double seconds)
{
    require_between(name, seconds, 0, 86'400);
    return std::llround(seconds * 1e6);
}

} // namespace

front_end choose_event_binning(survey& examples, bool sensor_is_stated)
{
    const auto& wishes = examples.wishes;
    auto all = examples.collect(sensor_is_stated ? 4 * survey::sample - 5 : survey::everything,
                                [](const recording& input) {
                                    return named_summary{summarise(input.events()), input.name};
                                });
    std::erase_if(all, [](const named_summary& one) { return one.events == 0; });
    require(!all.empty(), "the training recordings have no events");

    front_end front{event_binning{}, wishes.steps.value_or(wishes.preferred_steps)};
    auto& binning = std::get<event_binning>(front.coding);
    choose_sensor(binning, all, examples.reading.fit_sensor);
    binning.duration_us = wishes.duration
                              ? microseconds("the duration in seconds", *wishes.duration)
                              : std::max<std::int64_t>(usual_duration_us(all), front.steps);
    binning.denoise_us = microseconds("denoise in seconds", wishes.denoise);
    binning.flip_x = wishes.flip_x;
    binning.flip_y = wishes.flip_y;
    binning.polarity = polarity_mode::merge;
    binning.crop = wishes.crop.value_or(region{0, 0, binning.sensor.width, binning.sensor.height});
    if (!wishes.crop && !wishes.pool && smallest_pool(binning.crop) > 1)
        binning.crop = busy_region(examples, binning);
    binning.pool = wishes.pool.value_or(
        binning.crop.width > 0 && binning.crop.height > 0 ? smallest_pool(binning.crop) : 1);
    binning.polarity = wishes.polarity.value_or(useful_polarity(all));
    binning.events_per_spike = wishes.events_per_spike.value_or(1);
    front.validate();

    const auto activities = examples.collect(survey::sample, [&](const recording& input) {
        return mean_activity(binning, input, examples.reading);
    });
    require(std::ranges::max(activities) > 0,
            "the crop, polarity and noise filter leave no events in the training recordings");
    binning.activity = std::max(2, static_cast<int>(quantile(activities, 0.25) / 4));
    if (!wishes.events_per_spike && binning.pool > 1)
        binning.events_per_spike = useful_events_per_spike(examples, front);
    return front;
}

} // namespace gr::neurojscc::events
