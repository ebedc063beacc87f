// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/examples.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/event_source.h>
#include <gnuradio/neurojscc/events/spike_feed.h>
#include <gnuradio/neurojscc/link/model.h>

#include <boost/thread/thread.hpp>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>

#include <mutex>

namespace gr::neurojscc {
namespace {

class event_source_impl : public event_source
{
public:
    event_source_impl(const events::front_end& front, std::unique_ptr<events::spike_feed> feed)
        : gr::sync_block("event_source",
                         gr::io_signature::make(0, 0, 0),
                         spike_signature("inputs", front.shape().size())),
          d_feed(std::move(feed)), d_inputs(front.shape().size()), d_steps(front.steps)
    {
        message_port_register_out(d_truth);
        size_output_buffer(*this, d_inputs, 2 * std::min<std::size_t>(d_steps, 128));
    }

    std::vector<std::string> labels() const override { return d_feed->labels(); }
    events::stream_counters counters() const override { return d_feed->counters(); }
    std::string address() const override { return d_feed->address(); }

    std::string error() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_error;
    }

    bool start() override
    {
        keep_buffer_size(*this);
        d_feed->restart_clock();
        d_is_orphaned = nitems_written(0) == 0;
        return true;
    }

    int
    work(int steps, gr_vector_const_void_star& /*inputs*/, gr_vector_void_star& outputs) override
    {
        try {
            const auto piece =
                wait_for_steps({static_cast<std::uint8_t*>(outputs[0]), steps * d_inputs});
            if (piece.begins)
                announce(piece);
            return piece.steps ? static_cast<int>(piece.steps) : WORK_DONE;
        } catch (const neurojscc::error& problem) {
            // An exception would end this thread alone, and leave the flowgraph waiting.
            const std::lock_guard lock(d_mutex);
            d_error = problem.what();
            GR_LOG_ERROR(d_logger, d_error);
            return WORK_DONE;
        }
    }

private:
    // Gives none only at the end. The scheduler puts a source that returns nothing to sleep for a
    // quarter of a second.
    events::spike_feed::piece wait_for_steps(std::span<std::uint8_t> room)
    {
        for (;;) {
            const auto piece = d_feed->read(room);
            d_is_orphaned = d_is_orphaned && !piece.begins;
            if (piece.steps && !d_is_orphaned)
                return piece;
            if (d_feed->has_ended() || is_unwanted())
                return {};
            boost::this_thread::interruption_point(); // how stop() and lock() get through
        }
    }

    bool is_unwanted()
    {
        const auto buffer = detail()->output(0);
        const std::lock_guard lock(*buffer->mutex());
        return buffer->done();
    }

    void announce(const events::spike_feed::piece& piece)
    {
        example_start start{piece.index, d_steps, {}};
        if (!piece.label.empty())
            start.label = piece.label;
        const auto dictionary = start.to_pmt();
        add_item_tag(0, nitems_written(0), example_start::key(), dictionary);
        if (start.label)
            message_port_pub(d_truth, dictionary);
    }

    const pmt::pmt_t d_truth = pmt::intern("truth");
    std::unique_ptr<events::spike_feed> d_feed;
    std::size_t d_inputs;
    std::size_t d_steps;
    // The example's first steps, and its tag, went with the buffers of an earlier run.
    bool d_is_orphaned = false;
    mutable std::mutex d_mutex;
    std::string d_error;
};

} // namespace

event_source::sptr event_source::make(const std::string& model,
                                      const std::string& data,
                                      bool repeat,
                                      bool real_time,
                                      bool shuffle,
                                      std::uint64_t seed,
                                      std::int64_t limit,
                                      int activity,
                                      const std::string& columns,
                                      const std::string& time_unit,
                                      const std::vector<int>& sensor,
                                      bool fit_sensor)
{
    require(limit >= 0 && activity >= 0, "limit and activity must not be negative");
    require(sensor.empty() || sensor.size() == 2, "sensor must be a width and a height");
    events::spike_feed::settings chosen{repeat,
                                        real_time,
                                        shuffle,
                                        seed,
                                        static_cast<std::size_t>(limit),
                                        static_cast<std::size_t>(activity),
                                        {columns, time_unit, {}, fit_sensor}};
    if (!sensor.empty())
        chosen.reading.sensor = events::sensor_size{sensor[0], sensor[1]};
    const auto loaded = link::model::load(model);
    return gnuradio::make_block_sptr<event_source_impl>(
        loaded.front_end, events::spike_feed::open(loaded.front_end, loaded.classes, data, chosen));
}

} // namespace gr::neurojscc
