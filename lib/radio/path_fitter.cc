// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/path_fitter.h"

#include "radio/interpolation.h"

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::radio {

namespace {

int strongest_of(std::span<const sample> values)
{
    std::size_t best = 0;
    float largest = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
        if (const float power = std::norm(values[i]); power > largest) [[unlikely]] {
            largest = power;
            best = i;
        }
    return static_cast<int>(best);
}

} // namespace

response path_fit::received(std::span<const float> pulse, double later) const
{
    const auto [earliest, latest] = std::ranges::minmax(paths, {}, &path::delay);
    const auto first = static_cast<int>(std::floor(earliest.delay + later));
    const auto last = static_cast<int>(std::floor(latest.delay + later));
    response taps{first - interpolator_lead, std::vector<sample>(last - first + interpolator_taps)};
    for (const auto& one : paths)
        taps.add_impulse(one.delay + later, one.gain);
    auto result = taps.convolved(pulse);
    result.trim(1e-4f);
    return result;
}

path_fitter::path_fitter(std::span<const float> pulse, int reach)
    : d_reach(reach), d_unexplained(2 * reach * fractions + 1), d_row(2 * reach + 1)
{
    for (int part = 0; part < fractions; ++part) {
        auto& shifted = d_pulses[part];
        shifted = path_fit{{{static_cast<double>(part) / fractions, 1}}}.received(pulse);
        d_norms[part] = std::sqrt(shifted.energy());
        for (auto& value : shifted.values)
            value /= d_norms[part];
        d_filters[part].match(shifted, 1);
        d_overlap_reach =
            std::max(d_overlap_reach, static_cast<int>(shifted.values.size()) * fractions);
    }
    for (int part = 0; part < fractions; ++part)
        for (int other = part; other <= part + 2 * d_overlap_reach; ++other) {
            const int samples = (other - other % fractions - d_overlap_reach) / fractions;
            d_overlaps[part].push_back(
                d_pulses[other % fractions].correlate(d_pulses[part], samples).real());
        }
}

// Place 0 is a delay of -reach.
void path_fitter::correlate_all(const response& measured)
{
    sample_window padded(interpolator_taps);
    padded.append(measured.values);
    padded.append_zeros(interpolator_taps);
    for (std::size_t part = 0; part < fractions; ++part) {
        d_filters[part].apply(padded, -d_reach - measured.first, 1, {}, d_row);
        for (std::size_t place = part; place < d_unexplained.size(); place += fractions)
            d_unexplained[place] = d_row[place / fractions];
    }
}

float path_fitter::overlap(int place, int other) const
{
    return d_overlaps[place % fractions][other - place + d_overlap_reach];
}

sample path_fitter::gain_at(double delay, const response& measured) const
{
    const auto place = static_cast<int>(std::lround((delay + d_reach) * fractions));
    return d_pulses[place % fractions].correlate(measured, place / fractions - d_reach);
}

path_fit path_fitter::fit(const response& measured, float variance)
{
    constexpr int most_rounds = 24;
    constexpr float significant = 6.5f; // times the variance, for a new path
    constexpr float negligible = 1e-3f; // of the strongest path's power
    const auto places = static_cast<int>(d_unexplained.size());
    correlate_all(measured);
    const auto power = [&](int place) { return std::norm(d_unexplained[place]); };

    path_fit result;
    std::vector<int> chosen;
    float floor = 0;
    for (int round = 0; round < most_rounds; ++round) {
        int place = strongest_of(d_unexplained);
        if (round == 0) {
            floor = negligible * power(place);
        } else {
            // Correcting a path is preferred to adding one beside it.
            const int known = std::ranges::max(chosen, {}, power);
            if (power(place) - power(known) < std::max(significant * variance, floor)) {
                place = known;
                if (power(place) < std::max(variance, floor) / 2)
                    break;
            }
        }
        const auto index =
            static_cast<std::size_t>(std::ranges::find(chosen, place) - chosen.begin());
        if (index == chosen.size()) {
            chosen.push_back(place);
            result.paths.push_back({static_cast<double>(place) / fractions - d_reach, {}});
        }
        const sample gain = d_unexplained[place];
        result.paths[index].gain += gain / d_norms[place % fractions];
        const int last = std::min(places - 1, place + d_overlap_reach);
        for (int other = std::max(0, place - d_overlap_reach); other <= last; ++other)
            d_unexplained[other] -= gain * overlap(place, other);
    }
    return result;
}

} // namespace gr::neurojscc::radio
