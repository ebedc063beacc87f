// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gr::neurojscc {

// Recordings, the simulator or a live sensor, binned as a model's encoder takes them. Each example
// starts with an example_start tag, which the port `truth` also gives if the label is known.
class event_source : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<event_source>;

    // `data` is "synthetic", a data set (its test part, if it has one), one recording, or
    // "udp://HOST:PORT". A live sensor, or a recording longer than two examples, gives an example
    // whenever `activity` pixels fire at about once (0: the model's number), and nothing in
    // between.
    //
    // `limit` ends a stream after so many examples, and takes so many of a set, with equal shares
    // for the classes. The last four parameters are as in events::read_options.
    static sptr make(const std::string& model = "demo",
                     const std::string& data = "synthetic",
                     bool repeat = false,
                     bool real_time = false,
                     bool shuffle = false,
                     std::uint64_t seed = 0,
                     std::int64_t limit = 0,
                     int activity = 0,
                     const std::string& columns = "",
                     const std::string& time_unit = "",
                     const std::vector<int>& sensor = {},
                     bool fit_sensor = false);

    // Of one pass through a set, in the order sent, and empty where unknown. None for a stream.
    virtual std::vector<std::string> labels() const = 0;
    // `examples` and `skipped`. A stream adds `events`, `outside_events` and `backward_times`, and
    // a socket `packets`, `malformed_packets` and `overflows`.
    virtual std::map<std::string, std::uint64_t> counters() const = 0;
    // Where a live source listens.
    virtual std::string address() const = 0;
    // What ended the stream early, such as damage far into a file; empty if nothing did.
    virtual std::string error() const = 0;
};

} // namespace gr::neurojscc
