// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/ir_detector.h>

#include <gnuradio/neurojscc/core/error.h>

#include "blocks/examples.h"
#include "blocks/queued_block.h"
#include "radio/detector.h"

namespace gr::neurojscc {
namespace {

class ir_detector_impl : public queued_block<ir_detector, gr_complex, std::uint8_t>
{
public:
    ir_detector_impl(int lanes, const radio::detector& detector, int steps)
        : gr::block("ir_detector", sample_signature(), spike_signature("lanes", lanes)),
          d_fresh(detector), d_detector(detector), d_lanes(lanes), d_steps(steps)
    {
        size_output_buffer(*this, d_lanes);
    }

    void set_threshold(double threshold) override
    {
        const std::lock_guard lock(d_mutex);
        d_fresh.set_threshold(threshold);
        d_detector.set_threshold(threshold);
    }
    void set_sigma(double sigma) override
    {
        const std::lock_guard lock(d_mutex);
        d_fresh.set_sigma(sigma);
        d_detector.set_sigma(sigma);
    }

private:
    void restart() override
    {
        d_detector = d_fresh;
        d_first_sample = nitems_read(0);
        d_examples = 0;
    }

    std::size_t items_to_fill(std::size_t values) const override
    {
        return values / d_lanes * d_detector.samples_per_step() + d_detector.samples_per_step();
    }

    void take(std::span<const gr_complex> input, const std::vector<gr::tag_t>& tags) override
    {
        split_at_tags(
            input, tags, [&](auto samples) { d_detector.process(samples, d_queue); },
            [&](const gr::tag_t& tag) { read(tag); });
        mark_examples();
    }

    void finish() override
    {
        d_detector.flush(d_queue);
        mark_examples();
    }

    void read(const gr::tag_t& tag)
    {
        if (d_steps == 0 && pmt::eq(tag.key, example_start::key()))
            tag_output((tag.offset - d_first_sample) / d_detector.samples_per_step(), tag.key,
                       tag.value);
        if (pmt::eq(tag.key, estimates_key()) && pmt::is_dict(tag.value)) {
            const auto sigma = pmt::dict_ref(tag.value, pmt::intern("sigma"), pmt::PMT_NIL);
            if (pmt::is_real(sigma) && pmt::to_double(sigma) >= 0)
                d_detector.set_sigma(std::min(pmt::to_double(sigma), 1e3));
        }
    }

    void mark_examples()
    {
        for (; d_steps > 0 && d_examples * d_steps < d_queue.appended() / d_lanes; ++d_examples)
            tag_output(d_examples * d_steps, example_start::key(),
                       example_start{d_examples, d_steps, {}}.to_pmt());
    }

    radio::detector d_fresh; // as each run starts
    radio::detector d_detector;
    std::size_t d_lanes;
    std::uint64_t d_steps;
    std::uint64_t d_first_sample = 0;
    std::uint64_t d_examples = 0;
};

} // namespace

ir_detector::sptr ir_detector::make(int lanes,
                                    int sps,
                                    double pulse_width,
                                    const std::vector<float>& pulse,
                                    int step_period,
                                    const std::string& detector,
                                    double threshold,
                                    double false_alarm,
                                    double sigma,
                                    const std::vector<gr_complex>& taps,
                                    const std::string& profile,
                                    std::uint64_t seed,
                                    int steps)
{
    require(steps >= 0, "steps must not be negative");
    const radio::settings settings{
        sps,       pulse_width, pulse, step_period, radio::parse_detector(detector),
        threshold, false_alarm};
    radio::detector stage(settings, lanes, radio::parse_channel(profile).with_taps(taps), seed);
    stage.set_sigma(sigma);
    return gnuradio::make_block_sptr<ir_detector_impl>(lanes, stage, steps);
}

} // namespace gr::neurojscc
