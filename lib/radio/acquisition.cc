// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/acquisition.h"

#include <numeric>

namespace gr::neurojscc::radio {
namespace {

using std::numbers::pi;
using layout = frame_layout;

// Corrections to the preamble's estimate of the carrier offset that are tried on the header, in
// radians a slot. They cover four standard deviations for the weakest preamble that can be found.
constexpr double fine_step = 2 * pi / (8 * layout::header_end);
constexpr int fine_steps = 22; // each way

// For a header that fails its CRC but may be one of the next few of this link.
constexpr int predictions = 16;
constexpr float least_agreement = 5.8f; // standard deviations of noise
constexpr float largest_shortfall = 25; // of its log-likelihood, against the likeliest code word's

// The code word nearest to noise agrees with it to about 8.
constexpr float least_foreign_agreement = 9;

// The chips' amplitudes times their slots, turned back by `turn` radians a slot.
sample correlate(std::span<const sample> slots, std::span<const chip> chips, double turn)
{
    const sample step(std::polar(1.0, -turn));
    sample phasor = 1, sum;
    std::int64_t slot = 0;
    for (const auto& one : chips) {
        for (; slot < one.slot; ++slot)
            phasor = times(phasor, step);
        sum += one.amplitude * times(slots[slot], phasor);
    }
    return sum;
}

// The turn, within `steps` of `step` from 0, at which that is largest.
double best_turn(std::span<const sample> slots, std::span<const chip> chips, double step, int steps)
{
    const auto height = [&](int at) { return std::abs(correlate(slots, chips, at * step)); };
    int best = 0;
    float peak = 0;
    for (int at = -steps; at <= steps; ++at)
        if (const float here = height(at); here > peak)
            std::tie(best, peak) = std::pair(at, here);
    const float before = height(best - 1), after = height(best + 1);
    const float curvature = 2 * peak - before - after;
    return step *
           (best +
            (curvature > 0 ? std::clamp((after - before) / (2 * curvature), -1.0f, 1.0f) : 0));
}

float dot(const header_values& a, const header_values& b)
{
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0f);
}

// Correlating with the chips also picks up the pulse a few slots away, through their side lobes.
// Gauss and Seidel's iteration takes those out.
void remove_side_lobes(std::span<const chip> chips, int sps, std::vector<sample>& values)
{
    const auto lobes = side_lobes(chips);
    const auto correlations = values;
    const auto size = static_cast<int>(values.size());
    for (int round = 0; round < 4; ++round)
        for (int n = 0; n < size; ++n) {
            sample value = correlations[n];
            for (int other = n % sps; other < size; other += sps)
                value -= lobes[std::abs(other - n) / sps] * values[other];
            values[n] = value;
        }
}

} // namespace

lobe_array side_lobes(std::span<const chip> chips)
{
    lobe_array lobes{};
    float energy = 0;
    for (auto one = chips.begin(); one != chips.end(); ++one) {
        energy += one->amplitude * one->amplitude;
        for (auto later = one + 1;
             later != chips.end() && later->slot - one->slot < std::ssize(lobes); ++later)
            lobes[later->slot - one->slot] += one->amplitude * later->amplitude;
    }
    for (auto& lobe : lobes)
        lobe /= energy;
    return lobes;
}

acquisition::acquisition(const frame_layout& layout)
    : d_layout(layout), d_sps(layout.format().radio.sps),
      d_pulse(layout.format().radio.pulse_taps()), d_preamble(layout.preamble()),
      d_fitter(d_pulse, layout::echo_slots * d_sps), d_slots(layout::header_end)
{
}

std::optional<acquired_frame>
acquisition::acquire(const sample_window& in, std::int64_t start, std::uint16_t expected)
{
    sounding channel;
    channel.origin = start;
    const int samples = layout::header_end * d_sps;
    channel.dc = std::accumulate(in.at(start), in.at(start + samples), std::complex<double>{},
                                 [](auto sum, sample z) { return sum + std::complex<double>(z); }) /
                 static_cast<double>(samples);
    const auto turn = coarse_turn(in, channel);
    if (!turn)
        return {};
    channel.turn = *turn;
    sound(in, d_preamble, channel);
    channel.origin += std::lround(d_fitter.fit(channel.measured, channel.variance).paths[0].delay);
    sound(in, d_preamble, channel);

    combine(in, channel);
    const auto header = read_header(d_slot_noise, expected);
    if (!header || header->steps == 0)
        return {};

    auto chips = d_preamble;
    std::ranges::copy(d_layout.header(*header), std::back_inserter(chips));
    channel.turn += best_turn(d_slots, chips, fine_step, fine_steps) / d_sps;
    sound(in, chips, channel);
    return acquired_frame{*header, std::move(channel)};
}

// Nothing if the correlation is owed to a few strong pulses, such as spikes.
std::optional<double> acquisition::coarse_turn(const sample_window& in, const sounding& channel)
{
    constexpr double step = 2 * pi / (4 * layout::preamble_slots);
    const double largest =
        2 * pi * std::min(d_layout.format().radio.max_carrier_offset * d_sps, 0.5);
    const auto slots = std::span(d_slots).first(layout::preamble_slots);
    d_filter.match({0, {d_pulse.begin(), d_pulse.end()}}, 1);
    d_filter.apply(in, channel.origin, d_sps, channel.dc, slots);
    const double turn = best_turn(slots, d_preamble, step, static_cast<int>(largest / step) + 1);

    constexpr float least_evenness = 6; // times what noise would give
    for (auto& value : slots)
        value /= std::sqrt(std::norm(value)) + 1e-30f;
    const float power = std::norm(correlate(slots, d_preamble, turn) / d_preamble[0].amplitude);
    return power > least_evenness * layout::preamble_slots ? std::optional(turn / d_sps)
                                                           : std::nullopt;
}

// Least squares for the received pulse; what that leaves unexplained is the noise.
void acquisition::sound(const sample_window& in,
                        std::span<const chip> chips,
                        sounding& channel) const
{
    const int first = -layout::echo_slots * d_sps, size = (2 * layout::echo_slots + 1) * d_sps;
    std::vector<sample> values(size);
    double energy = 0, moment = 0, second_moment = 0;
    for (const auto& one : chips) {
        const sample* around = in.at(channel.origin + one.slot * d_sps + first);
        const auto slot = static_cast<double>(one.slot);
        const auto weight = one.amplitude * sample(std::polar(1.0, -channel.turn * slot * d_sps));
        for (int n = 0; n < size; ++n)
            values[n] += times(around[n] - channel.dc, weight);
        const double share = one.amplitude * one.amplitude;
        energy += share;
        moment += share * slot;
        second_moment += share * slot * slot;
    }
    for (int n = 0; n < size; ++n)
        values[n] = times(values[n], sample(std::polar(1 / energy, -channel.turn * (first + n))));
    channel.measured = {first, values};
    remove_side_lobes(chips, d_sps, channel.measured.values);

    const auto samples = chips.back().slot * d_sps + size;
    double total = 0;
    for (const sample z : std::span(in.at(channel.origin + first), samples))
        total += std::norm(z - channel.dc);
    const double explained = energy * inner(values, channel.measured.values).real();
    constexpr double least_unexplained = 1e-3; // keeps likelihoods finite without noise
    const double unexplained = std::max(total - explained, least_unexplained * total + 1e-30);
    channel.noise = static_cast<float>(unexplained / static_cast<double>(samples - size));
    channel.variance = static_cast<float>(channel.noise / energy);
    channel.centre = moment / energy;
    channel.spread = second_moment / energy - channel.centre * channel.centre;
}

void acquisition::combine(const sample_window& in, const sounding& channel)
{
    auto pulse = d_fitter.fit(channel.measured, channel.variance).received(d_pulse);
    const float energy = pulse.energy() + 1e-30f;
    pulse.turn(channel.turn);
    d_filter.match(pulse, 1 / energy);
    d_filter.apply(in, channel.origin, d_sps, channel.dc, d_slots);
    spin(d_slots, 0, -channel.turn * d_sps);
    d_slot_noise = channel.noise / energy;
}

// The header's chips at a further carrier offset, with the phase taken from the preamble.
acquisition::hypothesis acquisition::derotate(double extra_turn, float noise) const
{
    const sample preamble = correlate(d_slots, d_preamble, extra_turn);
    hypothesis result{.preamble = 2 * std::abs(preamble) / noise};
    const sample step(std::polar(1.0, -extra_turn * layout::header_spacing));
    sample phasor(std::polar(2.0 * d_layout.header_amplitude() / noise,
                             -extra_turn * layout::header_slot - std::arg(preamble)));
    for (int i = 0; i < layout::header_chips; ++i, phasor = times(phasor, step))
        result.soft[i] =
            times(d_slots[layout::header_slot + i * layout::header_spacing], phasor).real();
    return result;
}

std::optional<frame_header> acquisition::read_header(float noise, std::uint16_t expected) const
{
    std::vector<hypothesis> offsets;
    for (int at = -fine_steps; at <= fine_steps; ++at)
        offsets.push_back(derotate(at * fine_step, noise));
    const auto& format = d_layout.format();

    // Whatever the chips' signs; the square root stands in for log(cosh()).
    const auto blind = std::ranges::max(offsets, {}, [](const hypothesis& offset) {
        return std::transform_reduce(offset.soft.begin(), offset.soft.end(), offset.preamble,
                                     std::plus{}, [](float x) { return std::sqrt(1 + x * x); });
    });
    if (const auto decoded = decode_header(blind.soft); decoded.fields) {
        const bool ours = decoded.fields->fingerprint == format.fingerprint;
        if (ours ||
            decoded.correlation > least_foreign_agreement * std::sqrt(dot(blind.soft, blind.soft)))
            return decoded.fields;
    }

    frame_header likeliest;
    const hypothesis* its_offset = &blind;
    float agreement = 0, likelihood = 0;
    for (int ahead = 0; ahead < predictions; ++ahead) {
        const frame_header guess{static_cast<std::uint16_t>(expected + ahead),
                                 static_cast<std::uint16_t>(format.steps), format.fingerprint};
        const auto signs = encode_header(guess);
        for (const auto& offset : offsets)
            if (const float here = dot(signs, offset.soft); here + offset.preamble > likelihood) {
                likeliest = guess;
                its_offset = &offset;
                agreement = here;
                likelihood = here + offset.preamble;
            }
    }
    if (agreement <= least_agreement * std::sqrt(dot(its_offset->soft, its_offset->soft)) ||
        agreement < decode_header(its_offset->soft).correlation - largest_shortfall)
        return {};
    return likeliest;
}

} // namespace gr::neurojscc::radio
