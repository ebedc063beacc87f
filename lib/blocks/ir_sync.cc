// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/ir_sync.h>

#include <gnuradio/neurojscc/frames.h>

#include "blocks/examples.h"
#include "blocks/queued_block.h"
#include "radio/synchroniser.h"

namespace gr::neurojscc {
namespace {

// Adds a report's estimates to a dictionary.
pmt::pmt_t with_estimates(pmt::pmt_t dictionary, const radio::sync_report& report)
{
    static const std::array keys{pmt::intern("snr_db"),         pmt::intern("sigma"),
                                 pmt::intern("gain"),           pmt::intern("phase"),
                                 pmt::intern("carrier_offset"), pmt::intern("clock_offset"),
                                 pmt::intern("delays"),         pmt::intern("taps")};
    const auto& channel = report.channel;
    std::vector<float> delays;
    std::vector<gr_complex> taps;
    for (const auto& path : channel.taps.paths) {
        delays.push_back(static_cast<float>(path.delay));
        taps.push_back(path.gain);
    }
    const std::array values{pmt::from_double(report.snr_db),
                            pmt::from_double(channel.sigma),
                            pmt::from_double(channel.gain),
                            pmt::from_double(channel.phase),
                            pmt::from_double(channel.carrier_offset),
                            pmt::from_double(channel.clock_offset),
                            pmt::init_f32vector(delays.size(), delays),
                            pmt::init_c32vector(taps.size(), taps)};
    for (std::size_t i = 0; i < keys.size(); ++i)
        dictionary = pmt::acons(keys[i], values[i], dictionary);
    return dictionary;
}

class ir_sync_impl : public queued_block<ir_sync, gr_complex, gr_complex>
{
public:
    explicit ir_sync_impl(const radio::frame_format& format)
        : gr::block("ir_sync", sample_signature(), sample_signature()), d_receiver(format)
    {
        size_output_buffer(*this, sizeof(gr_complex), waveform_buffer);
    }

    sync_status status() const override
    {
        const std::lock_guard lock(d_status_mutex);
        return d_status;
    }

private:
    void restart() override
    {
        d_receiver = radio::synchroniser(d_receiver.layout().format());
        d_overflows = 0;
        const std::lock_guard lock(d_status_mutex);
        d_status = {};
    }

    void take(std::span<const gr_complex> input, const std::vector<gr::tag_t>& tags) override
    {
        static const auto overflow_key = pmt::intern("rx_time");
        split_at_tags(
            input, tags, [&](auto samples) { d_receiver.process(samples, d_queue); },
            [&](const gr::tag_t& tag) {
                if (pmt::eq(tag.key, overflow_key) && tag.offset > 0) {
                    ++d_overflows;
                    d_receiver.interrupt();
                }
            });
        publish();
    }

    void finish() override
    {
        d_receiver.flush(d_queue);
        publish();
    }

    void publish()
    {
        const std::lock_guard lock(d_status_mutex);
        for (const auto& report : d_receiver.take_reports()) {
            if (const auto& example = report.begins)
                tag_output(report.offset, example_start::key(),
                           with_estimates(
                               example_start{example->index, example->steps, {}}.to_pmt(), report));
            tag_output(report.offset, estimates_key(), with_estimates(pmt::make_dict(), report));
            d_status.snr_db = report.snr_db;
            d_status.gain = report.channel.gain;
            d_status.carrier_offset = report.channel.carrier_offset;
        }
        const auto& counters = d_receiver.counters();
        if (counters.foreign > 0 && d_status.foreign == 0)
            d_logger->warn("the transmitter holds another model, so its frames are ignored");
        d_status.found = counters.found;
        d_status.lost = counters.lost;
        d_status.resynchronised = counters.resynchronised;
        d_status.foreign = counters.foreign;
        d_status.overflows = d_overflows;
        d_status.locked = d_receiver.locked();
    }

    radio::synchroniser d_receiver;
    std::uint64_t d_overflows = 0;
    // Apart from d_mutex, so that a reader need not wait for a busy block.
    mutable std::mutex d_status_mutex;
    sync_status d_status;
};

} // namespace

ir_sync::sptr ir_sync::make(const std::string& frame)
{
    return gnuradio::make_block_sptr<ir_sync_impl>(frame_format_of(frame));
}

} // namespace gr::neurojscc
