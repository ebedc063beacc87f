// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/response.h"
#include "radio/sample_window.h"

namespace gr::neurojscc::radio {

// Correlates evenly spaced slots with a pulse as it arrives, which gathers all its echoes.
class matched_filter
{
public:
    // The outputs are multiplied by `scale`.
    void match(const response& pulse, float scale)
    {
        d_first = pulse.first;
        d_end = pulse.end();
        d_for_real.assign(round_up(pulse.values.size(), filter_multiple), {});
        d_for_imag.assign(d_for_real.size(), {});
        for (std::size_t n = 0; n < pulse.values.size(); ++n) {
            d_for_real[n] = scale * pulse.values[n];
            d_for_imag[n] = {-d_for_real[n].imag(), d_for_real[n].real()};
        }
    }

    // A slot that starts at time t needs the samples before t + end().
    int end() const { return d_end; }

    // For slots that start at `time`, time + stride, and so on.
    void real(const sample_window& in, std::int64_t time, int stride, std::span<float> out) const
    {
        project(in.at(time + d_first), stride, d_for_real, out);
    }
    void imag(const sample_window& in, std::int64_t time, int stride, std::span<float> out) const
    {
        project(in.at(time + d_first), stride, d_for_imag, out);
    }

    // Both parts, as they would be without a constant `dc` in the input.
    void
    apply(const sample_window& in, std::int64_t time, int stride, sample dc, std::span<sample> out)
    {
        d_real.resize(out.size());
        d_imag.resize(out.size());
        real(in, time, stride, d_real);
        imag(in, time, stride, d_imag);
        sample of_dc;
        for (const sample tap : d_for_real)
            of_dc += times(std::conj(tap), dc);
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = sample(d_real[i], d_imag[i]) - of_dc;
    }

private:
    int d_first = 0;
    int d_end = 0;
    aligned_vector<sample> d_for_real, d_for_imag;
    std::vector<float> d_real, d_imag;
};

} // namespace gr::neurojscc::radio
