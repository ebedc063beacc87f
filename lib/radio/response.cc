// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/response.h"

#include "radio/interpolation.h"

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::radio {

sample inner(std::span<const sample> a, std::span<const sample> b)
{
    sample sum;
    for (std::size_t n = 0; n < a.size(); ++n)
        sum += times(std::conj(a[n]), b[n]);
    return sum;
}

void spin(std::span<sample> values, double phase, double turn)
{
    const sample step(std::polar(1.0, turn));
    sample phasor(std::polar(1.0, phase));
    for (auto& value : values) {
        value = times(value, phasor);
        phasor = times(phasor, step);
    }
}

void response::add_impulse(double time, sample gain)
{
    const double whole = std::floor(time);
    const auto taps = interpolator(time - whole);
    sample* out = values.data() + (static_cast<int>(whole) - interpolator_lead - first);
    for (int k = 0; k < interpolator_taps; ++k)
        out[k] += gain * taps[k];
}

void response::trim(float share)
{
    const float allowance = share * energy();
    const auto negligible = [&](const auto& from, const auto& to) {
        float dropped = 0;
        return std::find_if(
                   from, to - 1,
                   [&](sample value) { return (dropped += std::norm(value)) > allowance; }) -
               from;
    };
    values.resize(values.size() - negligible(values.rbegin(), values.rend()));
    const auto leading = negligible(values.begin(), values.end());
    values.erase(values.begin(), values.begin() + leading);
    first += static_cast<int>(leading);
}

response response::convolved(std::span<const float> pulse) const
{
    response result{first, std::vector<sample>(values.size() + pulse.size() - 1)};
    for (std::size_t k = 0; k < pulse.size(); ++k)
        for (std::size_t n = 0; n < values.size(); ++n)
            result.values[n + k] += values[n] * pulse[k];
    return result;
}

sample response::correlate(const response& other, int lag) const
{
    const int from = std::max(first, other.first - lag);
    const int count = std::min(end(), other.end() - lag) - from;
    if (count <= 0)
        return {};
    return inner(std::span(values).subspan(from - first, count),
                 std::span(other.values).subspan(from + lag - other.first, count));
}

} // namespace gr::neurojscc::radio
