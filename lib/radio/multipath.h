// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>

#include "radio/response.h"

#include <array>

namespace gr::neurojscc::radio {

// One realisation of a channel's paths, fixed or fading. The waveform channel, the detector that
// knows the taps and the slot channel all take their taps from here.
//
// A fading path is Clarke's: equal rays from evenly spread directions, with random phases.
class multipath
{
public:
    explicit multipath(const channel_spec& channel);

    // Draws a new realisation. Call seek() next.
    void reset(random_key key);
    // Goes to `time`, from which each advance() moves on by `interval`. Both are in samples.
    void seek(double time, double interval);
    void advance();

    // The taps now, with every path later by `fraction` of a sample, and no zeros at the ends.
    response taps(double fraction = 0) const;
    // A pulse as it now arrives.
    response received(std::span<const float> pulse) const;

    double longest_delay() const { return d_longest_delay; }
    // The samples, at most `longest`, over which the taps may be taken as constant.
    std::size_t steady_samples(std::size_t longest) const;

private:
    static constexpr std::size_t rays = 32;
    struct scatterers {
        double amplitude = 0;                                      // of each ray
        std::array<double, rays> shift{}, phase{};                 // radians a sample; radians
        std::array<double, rays> real{}, imag{}, cosine{}, sine{}; // each ray and its turn
    };
    struct path {
        double delay = 0;
        sample steady;
    };

    sample gain_of(std::size_t index) const;

    std::vector<path> d_paths;
    std::vector<scatterers> d_scatterers; // for each path, if they fade
    double d_doppler;
    double d_longest_delay = 0;
};

} // namespace gr::neurojscc::radio
