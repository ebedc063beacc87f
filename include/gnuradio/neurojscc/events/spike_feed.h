// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/events/front_end.h>
#include <gnuradio/neurojscc/events/stream.h>

#include <atomic>

namespace gr::neurojscc::events {

// A data set, a long recording or a live sensor as one stream of steps. A recording that lasts more
// than two of the model's examples counts as long.
class spike_feed
{
public:
    struct settings {
        bool repeat = false;
        bool real_time = false;
        bool shuffle = false;
        std::uint64_t seed = 0;
        std::size_t limit = 0;    // examples; 0 for all
        std::size_t activity = 0; // pixels; 0 for the front end's
        read_options reading;
    };

    // Steps of one example.
    struct piece {
        std::size_t steps = 0;
        bool begins = false;
        std::uint64_t index = 0;
        std::string_view label; // empty if unknown
    };

    // Reads and bins a whole set at once, so that a fault in it shows here.
    static std::unique_ptr<spike_feed> open(const front_end& front,
                                            const std::vector<std::string>& classes,
                                            const std::string& data,
                                            const settings& chosen);
    virtual ~spike_feed() = default;

    // Writes whole steps. Never waits long, so there may be none.
    piece read(std::span<std::uint8_t> room);
    bool has_ended() const { return d_has_ended; }
    // Real time counts from the next step, after a pause in reading.
    void restart_clock() { d_origin.reset(); }

    // Any thread may call the rest. Of one pass through a set, in order; none for a stream.
    virtual std::vector<std::string> labels() const { return {}; }
    // At least `examples` and `skipped`.
    virtual stream_counters counters() const;
    virtual std::string address() const { return {}; }

protected:
    spike_feed(const front_end& front, bool real_time);

    struct progress {
        std::span<const std::uint8_t> spikes; // the whole example, of which some steps are ready
        std::size_t ready = 0;
        double start_seconds = 0;
        std::string_view label;
    };
    // Makes more of the present example ready, or the start of the next if none of it is. False
    // once there are no more.
    virtual bool advance(progress& present) = 0;

    std::uint64_t examples_sent() const { return d_examples; }
    const std::size_t d_steps;
    const double d_step_seconds;

private:
    std::size_t steps_due();

    std::size_t d_inputs;
    bool d_real_time;
    progress d_present;
    std::size_t d_sent = 0; // steps of the present example
    std::atomic<std::uint64_t> d_examples = 0;
    bool d_has_ended = false;
    std::optional<double> d_origin; // the steady clock's seconds at the stream's time 0
};

} // namespace gr::neurojscc::events
