// SPDX-License-Identifier: GPL-3.0-or-later
#include "link.h"

#include <gnuradio/neurojscc/link_monitor.h>
#include <gnuradio/neurojscc/rate_decision.h>
#include <gnuradio/neurojscc/snn_decoder.h>
#include <gnuradio/neurojscc/snn_encoder.h>

#include <pybind11/stl/filesystem.h>

using namespace gr::neurojscc;
using std::filesystem::path;

namespace {

template <class Block>
using sync_block_class =
    py::class_<Block, gr::sync_block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

py::dict read_monitor(const link_monitor& monitor)
{
    const auto all = monitor.read();
    return py::dict("sent"_a = all.sent, "decided"_a = all.decided, "lost"_a = all.lost,
                    "unsure"_a = all.unsure, "scored"_a = all.scored, "correct"_a = all.correct,
                    "accuracy"_a = all.accuracy, "steps_to_decision"_a = all.steps_to_decision,
                    "pulses_per_example"_a = all.pulses_per_example,
                    "accuracy_by_step"_a = all.accuracy_by_step, "classes"_a = all.classes,
                    "confusion"_a = all.confusion);
}

} // namespace

void bind_link_blocks(py::module_& module)
{
    sync_block_class<snn_encoder>(
        module, "snn_encoder",
        "A model's spiking encoder: a byte for each input to a byte for each lane.")
        .def(py::init([](const path& model, std::uint64_t seed, const std::string& precision,
                         int transmitter) {
                 return snn_encoder::make(model, seed, precision, transmitter);
             }),
             "model"_a = "demo", "seed"_a = 0, "precision"_a = "int8", "transmitter"_a = -1)
        .def("steps", &snn_encoder::steps, "Steps so far.")
        .def("spikes", &snn_encoder::spikes, "Spikes put out so far.");

    sync_block_class<snn_decoder>(
        module, "snn_decoder",
        "A model's spiking decoder: a byte for each lane to a byte for each class.")
        .def(py::init([](const path& model, std::uint64_t seed, const std::string& precision) {
                 return snn_decoder::make(model, seed, precision);
             }),
             "model"_a = "demo", "seed"_a = 0, "precision"_a = "int8")
        .def("steps", &snn_decoder::steps, "Steps so far.")
        .def("spikes", &snn_decoder::spikes, "Spikes put out so far.");

    py::class_<rate_decision, gr::block, gr::basic_block, rate_decision::sptr>(
        module, "rate_decision",
        "Counts a decoder's spikes; a message on 'decisions' for each example.")
        .def(py::init([](const path& model, double early, double unsure) {
                 return rate_decision::make(model, early, unsure);
             }),
             "model"_a = "demo", "early"_a = 0.0, "unsure"_a = 0.0)
        .def("set_early", &rate_decision::set_early, "early"_a,
             "Decide once the confidence reaches this; 0 waits for the end.")
        .def("set_unsure", &rate_decision::set_unsure, "unsure"_a,
             "Give no class below this confidence.")
        .def("decided", &rate_decision::decided, "Decisions so far.")
        .def("cut_short", &rate_decision::cut_short,
             "Examples that ended early, with no decision.");

    sync_block_class<link_monitor>(module, "link_monitor",
                                   "Scores messages on 'decisions' against those on 'truth'.")
        .def(py::init(&link_monitor::make), "lanes"_a = 0)
        .def("read", &read_monitor, "All the figures so far.")
        .def("accuracy", &link_monitor::accuracy, "Lost examples count as errors.")
        .def("finish", &link_monitor::finish, "Count the examples still undecided as lost.")
        .def("reset", &link_monitor::reset, "Forget the figures so far.");
}
