// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/events/front_end.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace gr::neurojscc::events {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 4> polarity_names{"both", "merge", "on", "off"};
constexpr double longest_duration_us = 86'400e6;

void validate_binning(const event_binning& binning, std::size_t steps)
{
    const auto& [x, y, width, height] = binning.crop;
    const auto& sensor = binning.sensor;
    sensor.validate();
    require(x >= 0 && y >= 0 && width > 0 && height > 0 && width <= sensor.width - x &&
                height <= sensor.height - y,
            "a crop of {} x {} at ({}, {}) does not lie within the sensor of {} x {}", width,
            height, x, y, sensor.width, sensor.height);
    require_between("pool", binning.pool, 1, sensor_size::longest_side);
    require_between("the duration in microseconds", binning.duration_us, steps,
                    longest_duration_us);
    require_between("denoise in microseconds", binning.denoise_us, 0, longest_duration_us);
    require_between("events per spike", binning.events_per_spike, 1, 65535);
    require_between("activity", binning.activity, 1, sensor_size::most_pixels);
    require_between("the least reach", binning.least_reach, 0, 1);
}

std::string duration_text(double seconds)
{
    return seconds < 1 ? fmt::format("{:.4g} ms", seconds * 1e3) : fmt::format("{:.4g} s", seconds);
}

std::string describe_coding(const event_binning& binning, std::size_t steps)
{
    const auto& [x, y, width, height] = binning.crop;
    auto text =
        fmt::format("events of a {} x {} sensor", binning.sensor.width, binning.sensor.height);
    if (binning.denoise_us)
        text += ", denoised over " + duration_text(binning.denoise_us * 1e-6);
    text +=
        std::string(binning.flip_x ? ", x flipped" : "") + (binning.flip_y ? ", y flipped" : "");
    if (sensor_size{width, height} != binning.sensor)
        text += fmt::format(", cropped to {} x {} at ({}, {})", width, height, x, y);
    if (binning.pool > 1)
        text += fmt::format(", pooled by {}", binning.pool);
    if (binning.events_per_spike > 1)
        text += fmt::format(", {} events to a spike", binning.events_per_spike);
    constexpr std::array polarities{"both polarities", "polarities merged", "ON events only",
                                    "OFF events only"};
    return text + fmt::format(", {}, {} in {} steps",
                              polarities[static_cast<int>(binning.polarity)],
                              duration_text(binning.duration_us * 1e-6), steps);
}

std::string describe_coding(const delta_coding& coding, std::size_t steps)
{
    const auto [least, most] = std::ranges::minmax(coding.thresholds);
    auto text = coding.thresholds.size() == 1
                    ? std::string("a signal")
                    : fmt::format("a signal of {} channels", coding.thresholds.size());
    if (coding.sample_rate > 0)
        text += fmt::format(" at {} Hz", coding.sample_rate);
    if (coding.bands)
        text += fmt::format(" and {} bands of it", coding.bands);
    text += fmt::format(", delta coded by {:.3g}", least);
    if (most != least)
        text += fmt::format(" to {:.3g}", most);
    return text + fmt::format(", {} samples in {} steps", steps * coding.samples_per_step, steps);
}

std::string describe_coding(const ready_spikes& /*coding*/, std::size_t steps)
{
    return fmt::format("binned spikes, {} steps", steps);
}

// Lists each stored setting once, for writing and for reading.
template <class Visit>
void each_setting(event_binning& binning, const Visit& visit)
{
    visit("sensor_width", binning.sensor.width);
    visit("sensor_height", binning.sensor.height);
    visit("sensor_stated", binning.sensor_stated);
    visit("least_reach", binning.least_reach);
    visit("denoise_us", binning.denoise_us);
    visit("flip_x", binning.flip_x);
    visit("flip_y", binning.flip_y);
    visit("crop_x", binning.crop.x);
    visit("crop_y", binning.crop.y);
    visit("crop_width", binning.crop.width);
    visit("crop_height", binning.crop.height);
    visit("pool", binning.pool);
    std::string polarity(name_of(binning.polarity));
    visit("polarity", polarity);
    binning.polarity = polarity_named(polarity);
    visit("duration_us", binning.duration_us);
    visit("events_per_spike", binning.events_per_spike);
    visit("activity", binning.activity);
}

template <class Visit>
void each_setting(delta_coding& coding, const Visit& visit)
{
    visit("thresholds", coding.thresholds);
    visit("samples_per_step", coding.samples_per_step);
    visit("levels", coding.levels);
    visit("bands", coding.bands);
    visit("sample_rate", coding.sample_rate);
}

template <class Visit>
void each_setting(ready_spikes& coding, const Visit& visit)
{
    visit("channels", coding.layout.channels);
    visit("height", coding.layout.height);
    visit("width", coding.layout.width);
}

template <class T>
void read_setting(const json& object, const char* name, T& value)
{
    const auto found = object.find(name);
    require(found != object.end(), "the front end has no {}", name);
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
        require(found->is_number_integer() && json(found->get<T>()) == *found,
                "the front end's {} is not a whole number in range", name);
    found->get_to(value);
}

} // namespace

polarity_mode polarity_named(std::string_view name)
{
    const auto* found = std::ranges::find(polarity_names, name);
    require(found != polarity_names.end(), "polarity must be both, merge, on or off, not '{}'",
            name);
    return static_cast<polarity_mode>(found - polarity_names.begin());
}

std::string_view name_of(polarity_mode mode) { return polarity_names[static_cast<int>(mode)]; }

grid event_binning::shape() const
{
    return {polarity == polarity_mode::both ? 2U : 1U, divide_up(crop.height, pool),
            divide_up(crop.width, pool)};
}

void delta_coding::validate() const
{
    require_between("channels", thresholds.size(), 1, sampled_signal::most_channels);
    for (const float threshold : thresholds)
        require_between("the delta threshold", threshold, 1e-30, 1e30);
    require_between("samples per step", samples_per_step, 1, 1 << 20);
    require_between("levels", levels, 1, 16);
    require_between("bands", bands, 0, 64);
    require_between("the sample rate", sample_rate, 0, 1e12);
}

grid front_end::shape() const
{
    return std::visit([](const auto& method) { return method.shape(); }, coding);
}

bool front_end::is_image() const
{
    return !std::holds_alternative<delta_coding>(coding) && shape().height > 1 && shape().width > 1;
}

double front_end::step_seconds() const
{
    if (const auto* binning = std::get_if<event_binning>(&coding))
        return binning->duration_us * 1e-6 / steps;
    const auto* delta = std::get_if<delta_coding>(&coding);
    return delta && delta->sample_rate > 0 ? delta->samples_per_step / delta->sample_rate : 0;
}

std::string front_end::describe() const
{
    const auto [channels, height, width] = shape();
    return fmt::format(
        "{} of {} x {} x {} inputs",
        std::visit([&](const auto& method) { return describe_coding(method, steps); }, coding),
        channels, height, width);
}

void front_end::validate() const
{
    require_between("steps", steps, 1, most_steps);
    if (const auto* binning = std::get_if<event_binning>(&coding))
        validate_binning(*binning, steps);
    if (const auto* delta = std::get_if<delta_coding>(&coding))
        delta->validate();
    const auto [channels, height, width] = shape();
    const double inputs = static_cast<double>(channels) * height * width;
    require_between("the number of inputs", inputs, 1, most_inputs);
    require_between("steps times inputs", inputs * steps, 1, most_spikes);
}

void to_json(json& json, const front_end& value)
{
    json = {{"kind", std::array{"events", "signal", "spikes"}[value.coding.index()]},
            {"steps", value.steps}};
    std::visit(
        [&](auto method) {
            each_setting(method,
                         [&](const char* name, const auto& setting) { json[name] = setting; });
        },
        value.coding);
}

void from_json(const json& json, front_end& value)
{
    const auto read = [&](const char* name, auto& setting) { read_setting(json, name, setting); };
    try {
        std::string kind;
        read("kind", kind);
        read("steps", value.steps);
        require(kind == "events" || kind == "signal" || kind == "spikes",
                "the front end is of an unknown kind");
        if (kind == "events")
            each_setting(value.coding.emplace<event_binning>(), read);
        else if (kind == "signal")
            each_setting(value.coding.emplace<delta_coding>(), read);
        else
            each_setting(value.coding.emplace<ready_spikes>(), read);
    } catch (const json::exception& problem) {
        fail("the front end is damaged: {}", problem.what());
    }
    value.validate();
}

} // namespace gr::neurojscc::events
