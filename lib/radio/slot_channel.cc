// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/radio/slot_channel.h>

#include <gnuradio/neurojscc/core/error.h>

#include "radio/slot_kernels.h"
#include "radio/slot_response.h"

#include <algorithm>
#include <utility>

namespace gr::neurojscc::radio {
namespace {

template <class T>
using per_transmitter = std::span<const std::span<T>>;

// One step's slots with the pulses that can reach them, for each transmitter. A line holds the end
// of the earlier steps, the step itself, and silence in place of the steps to come.
class step_window
{
public:
    step_window(const slot_response& channel, std::size_t lanes, std::size_t step_slots)
        : d_lanes(lanes), d_step_slots(step_slots), d_before(channel.reach_before()),
          d_after(channel.reach_after()),
          d_lines(channel.transmitters(), std::vector<float>(d_after + lanes + d_before)),
          d_marks(lanes)
    {
    }

    void clear()
    {
        for (auto& line : d_lines)
            std::ranges::fill(line, 0.0f);
    }

    template <class T>
    void load(per_transmitter<const T> x, std::size_t step)
    {
        std::ranges::fill(d_marks, 0);
        for (std::size_t index = 0; index < d_lines.size(); ++index) {
            auto& line = d_lines[index];
            for (std::size_t i = 0; i < d_after; ++i) {
                line[i] = i + d_step_slots < line.size() ? line[i + d_step_slots] : 0;
                if (line[i] != 0)
                    mark(i);
            }
            std::fill(line.begin() + d_after, line.end(), 0.0f);
            const auto row = x[index].subspan(step * d_lanes, d_lanes);
            find_pulses(row, d_reached);
            for (const auto lane : d_reached) {
                line[d_after + lane] = std::min<float>(row[lane], 1);
                mark(d_after + lane);
            }
        }
        find_pulses(d_marks, d_reached);
    }

    // The zone's lanes that any pulse reaches.
    std::span<const std::uint32_t> reached(const slot_zone& zone) const
    {
        return {std::ranges::lower_bound(d_reached, zone.lanes.first),
                std::ranges::lower_bound(d_reached, zone.lanes.first + zone.lanes.count)};
    }

    // Calls visit(pattern, its probability) for each pattern of pulses that the lane may see.
    template <class Visit>
    void for_each_pattern(const slot_zone& zone, std::size_t lane, const Visit& visit) const
    {
        constexpr std::size_t most_uncertain = 16;
        std::array<std::uint8_t, most_uncertain> uncertain; // sources
        std::size_t count = 0;
        std::uint64_t certain = 0;
        for (std::size_t bit = 0; bit < zone.sources.size(); ++bit) {
            const float pulse = at(zone.sources[bit], lane);
            certain |= std::uint64_t{pulse == 1} << bit;
            if (pulse != 0 && pulse != 1) {
                require(count < most_uncertain, "over {} fractional pulses reach one slot", count);
                uncertain[count++] = bit;
            }
        }
        for (std::uint32_t choice = 0; choice < 1u << count; ++choice) {
            std::uint64_t pattern = certain;
            double weight = 1;
            for (std::size_t k = 0; k < count; ++k) {
                const std::uint64_t sent = (choice >> k) & 1;
                const double pulse = at(zone.sources[uncertain[k]], lane);
                pattern |= sent << uncertain[k];
                weight *= sent ? pulse : 1 - pulse;
            }
            visit(pattern, weight);
        }
    }

    double probability(slot_zone& zone, std::size_t lane) const
    {
        double sum = 0;
        for_each_pattern(zone, lane, [&](std::uint64_t pattern, double weight) {
            sum += weight * zone.probability(pattern);
        });
        return sum;
    }

private:
    float at(slot_source source, std::size_t lane) const
    {
        return d_lines[source.transmitter][d_after + lane - source.lag];
    }

    // Marks the lanes that a pulse at this place in a line reaches.
    void mark(std::size_t place)
    {
        const std::size_t reach = d_before + d_after;
        for (auto lane = std::max(place, reach) - reach; lane <= place && lane < d_lanes; ++lane)
            d_marks[lane] = 1;
    }

    std::size_t d_lanes, d_step_slots, d_before, d_after;
    std::vector<std::vector<float>> d_lines;
    std::vector<std::uint8_t> d_marks;
    std::vector<std::uint32_t> d_reached;
};

} // namespace

// Most slots see no pulse, and share one probability; the others are then put right one by one.
// A zone that only its own slot's pulse can reach needs no second pass.
class slot_channel::engine
{
public:
    explicit engine(const config& setup)
        : d_response(setup), d_lanes(setup.lanes),
          d_step_slots(setup.radio.slots_per_step(d_lanes)),
          d_stream(d_response, d_lanes, d_step_slots), d_example(d_stream), d_unreached(d_lanes)
    {
        reset(0, 0, 0);
        d_interferes = std::ranges::any_of(
            d_response.at_step(0), [](const slot_zone& zone) { return zone.sources.size() > 1; });
    }

    void reset(std::uint64_t seed, std::uint64_t epoch, std::uint64_t example)
    {
        d_response.reset(random_key(seed, stage::channel_fading).at(epoch).at(example));
        d_noise = random_key(seed, stage::channel_noise).at(epoch).at(example);
        d_step = 0;
        d_stream.clear();
    }

    void set_sigma(double sigma) { d_response.set_sigma(sigma); }

    void transmit(per_transmitter<const std::uint8_t> x, std::span<std::uint8_t> y)
    {
        const std::size_t steps = steps_of(x, y.size());
        for (std::size_t step = 0; step < steps; ++step, ++d_step) {
            const auto key = d_noise.at(d_step);
            if (d_interferes)
                d_stream.load(x, step);
            for (auto& zone : d_response.at_step(d_step)) {
                const bool alone = zone.sources.size() == 1;
                draw_spikes(key, zone.lanes.first, part(x[zone.members[0]], step, zone),
                            zone.probability(0), zone.probability(alone), part(y, step, zone));
                if (!alone)
                    for (const auto lane : d_stream.reached(zone))
                        y[step * d_lanes + lane] =
                            draw_spike(key, lane, d_stream.probability(zone, lane));
            }
        }
    }

    void probabilities(per_transmitter<const float> x, std::span<float> p)
    {
        for_each_zone(x, p.size(), [&](std::size_t step, slot_zone& zone) {
            const auto empty = static_cast<float>(zone.probability(0));
            const auto out = part(p, step, zone);
            if (zone.sources.size() == 1) {
                const auto rise = static_cast<float>(zone.probability(1)) - empty;
                std::ranges::transform(part(x[zone.members[0]], step, zone), out.begin(),
                                       [=](float pulse) { return empty + rise * pulse; });
                return;
            }
            std::ranges::fill(out, empty);
            for (const auto lane : d_example.reached(zone))
                p[step * d_lanes + lane] = static_cast<float>(d_example.probability(zone, lane));
        });
    }

    double
    backward(per_transmitter<const float> x, std::span<const float> dp, per_transmitter<float> dx)
    {
        steps_of(dx, dp.size());
        for (const auto gradient : dx)
            std::ranges::fill(gradient, 0.0f);
        double by_sigma = 0;
        for_each_zone(x, dp.size(), [&](std::size_t step, slot_zone& zone) {
            auto upstream = part(dp, step, zone);
            const bool alone = zone.sources.size() == 1;
            if (!alone) {
                const auto unreached = part(std::span(d_unreached), 0, zone);
                std::ranges::copy(upstream, unreached.begin());
                for (const auto lane : d_example.reached(zone))
                    by_sigma +=
                        backward_slot(zone, step, lane, std::exchange(d_unreached[lane], 0), dx);
                upstream = unreached;
            }
            backward_linear(zone, step, upstream, dx);
            by_sigma += weighted_sum(upstream, part(x[zone.members[0]], step, zone).data(),
                                     zone.slope(0), zone.slope(alone) - zone.slope(0));
        });
        return by_sigma;
    }

private:
    template <class T>
    std::size_t steps_of(per_transmitter<T> arrays, std::size_t size) const
    {
        require(arrays.size() == d_response.transmitters(),
                "the channel has {} transmitters, not {}", d_response.transmitters(),
                arrays.size());
        for (const auto array : arrays)
            require(array.size() == size && size % d_lanes == 0,
                    "the channel needs arrays of equal size, in whole steps of {} lanes", d_lanes);
        return size / d_lanes;
    }

    template <class T>
    std::span<T> part(std::span<T> array, std::size_t step, const slot_zone& zone) const
    {
        return array.subspan(step * d_lanes + zone.lanes.first, zone.lanes.count);
    }

    template <class Visit>
    void for_each_zone(per_transmitter<const float> x, std::size_t size, const Visit& visit)
    {
        const std::size_t steps = steps_of(x, size);
        d_example.clear();
        for (std::size_t step = 0; step < steps; ++step) {
            if (d_interferes)
                d_example.load(x, step);
            for (auto& zone : d_response.at_step(step))
                visit(step, zone);
        }
    }

    // Adds to the gradient of the pulse that `source` names, if there is a slot for such a pulse.
    void credit(per_transmitter<float> dx,
                slot_source source,
                std::size_t step,
                std::size_t lane,
                double amount) const
    {
        auto place = static_cast<std::ptrdiff_t>(lane) - source.lag;
        for (; place < 0 && step > 0; --step)
            place += static_cast<std::ptrdiff_t>(d_step_slots);
        if (static_cast<std::size_t>(place) < d_lanes)
            dx[source.transmitter][step * d_lanes + place] += static_cast<float>(amount);
    }

    // For slots in which each source acts as it would alone.
    void backward_linear(slot_zone& zone,
                         std::size_t step,
                         std::span<const float> upstream,
                         per_transmitter<float> dx) const
    {
        const auto first = static_cast<std::ptrdiff_t>(zone.lanes.first);
        const auto count = std::ssize(upstream), lanes = static_cast<std::ptrdiff_t>(d_lanes);
        for (std::size_t bit = 0; bit < zone.sources.size(); ++bit) {
            const auto source = zone.sources[bit];
            const auto rise =
                static_cast<float>(zone.probability(std::uint64_t{1} << bit) - zone.probability(0));
            const auto shift = first - source.lag;
            const auto from_earlier_steps = std::clamp<std::ptrdiff_t>(-shift, 0, count);
            for (std::ptrdiff_t i = 0; i < from_earlier_steps; ++i)
                credit(dx, source, step, first + i, rise * upstream[i]);
            float* row = &dx[source.transmitter][step * d_lanes];
            for (auto i = from_earlier_steps; i < std::min(count, lanes - shift); ++i)
                row[shift + i] += rise * upstream[i];
        }
    }

    // Returns the slot's share of the derivative by sigma.
    double backward_slot(slot_zone& zone,
                         std::size_t step,
                         std::size_t lane,
                         float upstream,
                         per_transmitter<float> dx) const
    {
        double by_sigma = 0;
        d_example.for_each_pattern(zone, lane, [&](std::uint64_t pattern, double weight) {
            weight *= upstream;
            by_sigma += weight * zone.slope(pattern);
            const double here = zone.probability(pattern);
            for (std::size_t bit = 0; bit < zone.sources.size(); ++bit) {
                const auto mask = std::uint64_t{1} << bit;
                const double change = zone.probability(pattern ^ mask) - here;
                credit(dx, zone.sources[bit], step, lane,
                       weight * (pattern & mask ? -change : change));
            }
        });
        return by_sigma;
    }

    slot_response d_response;
    std::size_t d_lanes;
    std::size_t d_step_slots;
    step_window d_stream;  // for transmit()
    step_window d_example; // for whole examples
    std::vector<float> d_unreached;
    bool d_interferes = false;
    random_key d_noise;
    std::uint64_t d_step = 0;
};

slot_channel::slot_channel(const config& setup) : d_engine(std::make_unique<engine>(setup)) {}
slot_channel::slot_channel(slot_channel&&) noexcept = default;
slot_channel& slot_channel::operator=(slot_channel&&) noexcept = default;
slot_channel::~slot_channel() = default;

void slot_channel::reset(std::uint64_t seed,
                         std::uint64_t epoch,
                         std::uint64_t example,
                         double sigma)
{
    d_engine->set_sigma(sigma);
    d_engine->reset(seed, epoch, example);
}

void slot_channel::set_sigma(double sigma) { d_engine->set_sigma(sigma); }

void slot_channel::transmit(std::span<const std::span<const std::uint8_t>> x,
                            std::span<std::uint8_t> y)
{
    d_engine->transmit(x, y);
}

void slot_channel::probabilities(std::span<const std::span<const float>> x, std::span<float> p)
{
    d_engine->probabilities(x, p);
}

double slot_channel::backward(std::span<const std::span<const float>> x,
                              std::span<const float> dp,
                              std::span<const std::span<float>> dx)
{
    return d_engine->backward(x, dp, dx);
}

} // namespace gr::neurojscc::radio
