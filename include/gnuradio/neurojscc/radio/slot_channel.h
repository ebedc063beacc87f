// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/channel_spec.h>
#include <gnuradio/neurojscc/radio/settings.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace gr::neurojscc::radio {

struct lane_range {
    std::size_t first = 0;
    std::size_t count = 0;
};

// Modulator, channel and a synchronised detector as one map from spikes to spikes, with no samples
// in between. Each slot fires with the probability that the waveform chain gives it, except that a
// step's first pulses do not leak back into the step before.
//
// Each transmitter fades by itself. In each lane the receiver is matched to the mean channel of
// the transmitters that use the lane, which is what their joint pilots would show it.
//
// Arrays are [steps, lanes], one for each transmitter, zero outside the transmitter's lanes.
class slot_channel
{
public:
    struct config {
        std::size_t lanes = 1;
        settings radio{};
        channel_spec channel{};
        std::vector<lane_range> transmitters{}; // none for one that uses every lane
        // In place of the channel: what a pulse adds to its own slot and to those after it.
        std::vector<float> slot_taps{};
    };

    explicit slot_channel(const config& setup);
    slot_channel(slot_channel&&) noexcept;
    slot_channel& operator=(slot_channel&&) noexcept;
    ~slot_channel();

    // Starts an example: draws its fades and its noise.
    void reset(std::uint64_t seed, std::uint64_t epoch, std::uint64_t example, double sigma);
    void set_sigma(double sigma);

    // Detects the example's next steps.
    void transmit(std::span<const std::span<const std::uint8_t>> x, std::span<std::uint8_t> y);
    void transmit(std::span<const std::uint8_t> x, std::span<std::uint8_t> y)
    {
        transmit({&x, 1}, y);
    }

    // P(y = 1 | x) for the whole example, whatever has been transmitted of it. An x between 0 and 1
    // is the probability of a pulse; at most 16 of those may reach one slot.
    void probabilities(std::span<const std::span<const float>> x, std::span<float> p);
    // From a loss's gradient `dp` by those probabilities, writes its gradients by x and returns
    // its derivative by sigma.
    double backward(std::span<const std::span<const float>> x,
                    std::span<const float> dp,
                    std::span<const std::span<float>> dx);

private:
    class engine;
    std::unique_ptr<engine> d_engine;
};

} // namespace gr::neurojscc::radio
