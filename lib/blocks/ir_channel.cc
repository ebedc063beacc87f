// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/ir_channel.h>

#include "blocks/examples.h"
#include "blocks/queued_block.h"
#include "radio/waveform_channel.h"

namespace gr::neurojscc {
namespace {

class ir_channel_impl : public queued_block<ir_channel, gr_complex, gr_complex>
{
public:
    ir_channel_impl(const radio::channel_spec& profile, std::uint64_t seed)
        : gr::block("ir_channel", sample_signature(), sample_signature()), d_profile(profile),
          d_fresh(profile, 0, seed), d_channel(d_fresh)
    {
        size_output_buffer(*this, sizeof(gr_complex), waveform_buffer);
    }

    void set_sigma(double sigma) override { change(&radio::waveform_channel::set_sigma, sigma); }
    void set_carrier_offset(double carrier_offset) override
    {
        change(&radio::waveform_channel::set_carrier_offset,
               d_profile.carrier_offset + carrier_offset);
    }
    void set_clock_offset(double clock_offset) override
    {
        change(&radio::waveform_channel::set_clock_offset, d_profile.clock_offset + clock_offset);
    }

private:
    void change(void (radio::waveform_channel::*setter)(double), double value)
    {
        const std::lock_guard lock(d_mutex);
        (d_fresh.*setter)(value);
        (d_channel.*setter)(value);
    }

    void restart() override { d_channel = d_fresh; }
    void take(std::span<const gr_complex> input, const std::vector<gr::tag_t>& /*tags*/) override
    {
        d_channel.process(input, d_queue);
    }
    void finish() override { d_channel.flush(d_queue); }

    radio::channel_spec d_profile;
    radio::waveform_channel d_fresh; // as each run starts
    radio::waveform_channel d_channel;
};

} // namespace

ir_channel::sptr ir_channel::make(double sigma,
                                  std::uint64_t seed,
                                  const std::vector<gr_complex>& taps,
                                  const std::string& profile,
                                  double carrier_offset,
                                  double clock_offset)
{
    auto block = gnuradio::make_block_sptr<ir_channel_impl>(
        radio::parse_channel(profile).with_taps(taps), seed);
    block->set_sigma(sigma);
    block->set_carrier_offset(carrier_offset);
    block->set_clock_offset(clock_offset);
    return block;
}

} // namespace gr::neurojscc
