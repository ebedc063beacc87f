// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/multipath.h"

#include "radio/interpolation.h"

#include <algorithm>
#include <numeric>

namespace gr::neurojscc::radio {

using std::numbers::pi;

multipath::multipath(const channel_spec& channel) : d_doppler(channel.fades() ? channel.doppler : 0)
{
    channel.validate();
    const auto gain = static_cast<float>(channel.gain);
    for (std::size_t delay = 0; delay < channel.taps.size(); ++delay)
        if (channel.taps[delay] != sample{})
            d_paths.push_back({static_cast<double>(delay), gain * channel.taps[delay]});

    const double total = std::reduce(channel.powers.begin(), channel.powers.end());
    for (std::size_t index = 0; index < channel.delays.size(); ++index) {
        const double k_factor = index == 0 ? channel.k_factor : 0;
        const double scattered = channel.powers[index] / total / (1 + k_factor);
        d_paths.push_back(
            {channel.delays[index], gain * static_cast<float>(std::sqrt(scattered * k_factor))});
        d_scatterers.push_back({.amplitude = gain * std::sqrt(scattered / rays)});
    }
    if (d_paths.empty())
        d_paths.push_back({0, gain});
    d_longest_delay = std::ranges::max(d_paths, {}, &path::delay).delay;
}

void multipath::reset(random_key key)
{
    random_stream random(key);
    for (auto& group : d_scatterers)
        for (std::size_t ray = 0; ray < rays; ++ray) {
            const double direction = pi * (ray + random.uniform()) / rays;
            group.shift[ray] = 2 * pi * d_doppler * std::cos(direction);
            group.phase[ray] = random.uniform(-pi, pi);
        }
}

void multipath::seek(double time, double interval)
{
    for (auto& group : d_scatterers)
        for (std::size_t ray = 0; ray < rays; ++ray) {
            const auto now =
                std::polar(group.amplitude, group.phase[ray] + group.shift[ray] * time);
            const auto turn = std::polar(1.0, group.shift[ray] * interval);
            group.real[ray] = now.real();
            group.imag[ray] = now.imag();
            group.cosine[ray] = turn.real();
            group.sine[ray] = turn.imag();
        }
}

void multipath::advance()
{
    for (auto& group : d_scatterers)
        for (std::size_t ray = 0; ray < rays; ++ray) {
            const double real = group.real[ray], imag = group.imag[ray];
            group.real[ray] = real * group.cosine[ray] - imag * group.sine[ray];
            group.imag[ray] = real * group.sine[ray] + imag * group.cosine[ray];
        }
}

sample multipath::gain_of(std::size_t index) const
{
    if (d_scatterers.empty())
        return d_paths[index].steady;
    const auto& group = d_scatterers[index];
    const auto sum = [](const auto& parts) {
        return static_cast<float>(std::reduce(parts.begin(), parts.end()));
    };
    return d_paths[index].steady + sample(sum(group.real), sum(group.imag));
}

response multipath::taps(double fraction) const
{
    const auto length = static_cast<std::size_t>(d_longest_delay + fraction) + interpolator_taps;
    response result{-interpolator_lead, std::vector<sample>(length)};
    for (std::size_t index = 0; index < d_paths.size(); ++index)
        result.add_impulse(d_paths[index].delay + fraction, gain_of(index));
    result.trim(0);
    return result;
}

response multipath::received(std::span<const float> pulse) const
{
    auto result = taps().convolved(pulse);
    result.trim(1e-5f);
    return result;
}

std::size_t multipath::steady_samples(std::size_t longest) const
{
    constexpr double largest_turn = 0.02; // radians: a mean error of -48 dB
    const double samples = largest_turn / (2 * pi * d_doppler);
    return static_cast<std::size_t>(std::clamp(samples, 1.0, static_cast<double>(longest)));
}

} // namespace gr::neurojscc::radio
