// SPDX-License-Identifier: GPL-3.0-or-later
#include "events.h"

#include <gnuradio/neurojscc/delta_encoder.h>
#include <gnuradio/neurojscc/event_source.h>

#include <pybind11/stl/filesystem.h>

using namespace gr::neurojscc;
using std::filesystem::path;

namespace {

// Lets a block's leading strings be given as path objects too.
template <class... Rest>
auto with_paths(event_source::sptr (*make)(const std::string&, const std::string&, Rest...))
{
    return [make](const path& model, const path& data, Rest... rest) {
        const py::gil_scoped_release released;
        return make(model, data, rest...);
    };
}

} // namespace

void bind_event_blocks(py::module_& module)
{
    py::class_<event_source, gr::sync_block, gr::block, gr::basic_block, event_source::sptr>(
        module, "event_source",
        "Recordings, the simulator or a live sensor (udp://HOST:PORT), as a model's input spikes.")
        .def(py::init(with_paths(&event_source::make)), "model"_a = "demo", "data"_a = "synthetic",
             "repeat"_a = false, "real_time"_a = false, "shuffle"_a = false, "seed"_a = 0,
             "limit"_a = 0, "activity"_a = 0, "columns"_a = "", "time_unit"_a = "",
             "sensor"_a = std::vector<int>(), "fit_sensor"_a = false)
        .def("labels", &event_source::labels, "One pass through a set, in the order sent.")
        .def("counters", &event_source::counters,
             "Examples sent, and a stream's events and faults.")
        .def("address", &event_source::address, "Where a live source listens.")
        .def(
            "error", [](const event_source& self) { return file_text(self.error()); },
            "What ended the stream early; empty if nothing did.");

    py::class_<delta_encoder, gr::sync_decimator, gr::sync_block, gr::block, gr::basic_block,
               delta_encoder::sptr>(module, "delta_encoder",
                                    "Floats to spikes that mark each move by a threshold.")
        .def(py::init([](double threshold, int channels, int samples_per_step, int levels,
                         int bands, const path& model) {
                 return delta_encoder::make(threshold, channels, samples_per_step, levels, bands,
                                            model);
             }),
             "threshold"_a = 0.1, "channels"_a = 1, "samples_per_step"_a = 1, "levels"_a = 1,
             "bands"_a = 0, "model"_a = "")
        .def("set_threshold", &delta_encoder::set_threshold, "threshold"_a);
}
