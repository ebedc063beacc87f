// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/spike_channel.h>

#include <gnuradio/neurojscc/radio/slot_channel.h>

#include "blocks/examples.h"

#include <mutex>

namespace gr::neurojscc {
namespace {

class spike_channel_impl : public spike_channel
{
public:
    spike_channel_impl(const radio::slot_channel::config& setup,
                       int lanes,
                       double sigma,
                       std::uint64_t seed)
        : gr::sync_block(
              "spike_channel", spike_signature("lanes", lanes), spike_signature("lanes", lanes)),
          d_channel(setup), d_lanes(setup.lanes), d_seed(seed), d_sigma(sigma)
    {
        d_channel.set_sigma(sigma);
        size_output_buffer(*this, d_lanes);
    }

    bool start() override
    {
        keep_buffer_size(*this);
        return true;
    }

    void set_sigma(double sigma) override
    {
        const std::lock_guard lock(d_mutex);
        d_channel.set_sigma(sigma);
        d_sigma = sigma;
    }

    int work(int steps,
             gr_vector_const_void_star& input_items,
             gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        const auto* in = static_cast<const std::uint8_t*>(input_items[0]);
        auto* out = static_cast<std::uint8_t*>(output_items[0]);
        if (nitems_read(0) == 0)
            d_channel.reset(d_seed, 0, 0, d_sigma);
        std::vector<gr::tag_t> tags;
        get_tags_in_window(tags, 0, 0, steps);
        for (const auto& piece : split_at_examples(tags, nitems_read(0), steps)) {
            if (piece.start)
                d_channel.reset(d_seed, 0, piece.start->index, d_sigma);
            const std::size_t first = piece.first * d_lanes, count = piece.count * d_lanes;
            d_channel.transmit(std::span(in + first, count), {out + first, count});
        }
        return steps;
    }

private:
    std::mutex d_mutex;
    radio::slot_channel d_channel;
    std::size_t d_lanes;
    std::uint64_t d_seed;
    double d_sigma;
};

} // namespace

spike_channel::sptr spike_channel::make(int lanes,
                                        double sigma,
                                        std::uint64_t seed,
                                        const std::vector<float>& taps,
                                        const std::string& profile)
{
    const radio::slot_channel::config setup{.lanes = static_cast<std::size_t>(lanes),
                                            .channel = radio::parse_channel(profile),
                                            .slot_taps = taps};
    return gnuradio::make_block_sptr<spike_channel_impl>(setup, lanes, sigma, seed);
}

} // namespace gr::neurojscc
