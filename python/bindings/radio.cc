// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/neurojscc/frames.h>
#include <gnuradio/neurojscc/ir_channel.h>
#include <gnuradio/neurojscc/ir_detector.h>
#include <gnuradio/neurojscc/ir_modulator.h>
#include <gnuradio/neurojscc/ir_sync.h>
#include <gnuradio/neurojscc/radio/channel_spec.h>
#include <gnuradio/neurojscc/receiver.h>
#include <gnuradio/neurojscc/spike_channel.h>
#include <gnuradio/neurojscc/transmitter.h>

#include <pybind11/complex.h>
#include <pybind11/stl/filesystem.h>

namespace {

using namespace gr::neurojscc;
using std::filesystem::path;
using real_taps = std::vector<float>;
using complex_taps = std::vector<gr_complex>;

template <class Block>
using general_block = py::class_<Block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

template <class Block>
using hier_block = py::class_<Block, gr::hier_block2, gr::basic_block, std::shared_ptr<Block>>;

// A block's make(), taking for each string anything that has a path, such as a Model.
template <class Result, class... Args>
auto taking_paths(Result (*make)(Args...))
{
    return py::init([make](std::conditional_t<std::is_same_v<Args, const std::string&>, const path&,
                                              Args>... args) { return make(args...); });
}

void bind_descriptions(py::module_& module)
{
    module.def("channel_presets", &radio::channel_presets, "The names of the channel presets.");
    module.def(
        "describe_channel",
        [](const std::string& channel, bool synchronised) {
            const auto spec = radio::parse_channel(channel);
            return (synchronised ? spec.synchronised() : spec).to_text();
        },
        "channel"_a, "synchronised"_a = false,
        "A preset or a description in full, as JSON. If synchronised, without the delay, offsets "
        "and spur that a receiver has to find.");

    using layout = radio::frame_layout;
    py::class_<layout>(module, "FrameLayout", "How a link's examples go on air.")
        .def(py::init([](const path& frame) { return layout(frame_format_of(frame)); }), "frame"_a,
             "From a model's path, demo, or a JSON frame format.")
        .def_property_readonly(
            "format", [](const layout& self) { return self.format().to_text(); },
            "The frame format, as JSON.")
        .def_property_readonly("overhead_db", &layout::overhead_db,
                               "What preamble, header and pilots add to a usual example's energy.")
        .def("overhead_energy", &layout::overhead_energy, "steps"_a, "Their energy, in pulses.")
        .def("samples", &layout::frame_samples, "steps"_a, "The length of a frame.");

    py::class_<modulator_status>(module, "ModulatorStatus", "What a modulator has written.")
        .def_readonly("frames", &modulator_status::frames)
        .def_readonly("steps", &modulator_status::steps)
        .def_readonly("pulses", &modulator_status::pulses)
        .def_readonly("samples", &modulator_status::samples);

    py::class_<sync_status>(module, "SyncStatus", "What a blind receiver has seen.")
        .def_readonly("found", &sync_status::found)
        .def_readonly("lost", &sync_status::lost)
        .def_readonly("resynchronised", &sync_status::resynchronised)
        .def_readonly("foreign", &sync_status::foreign)
        .def_readonly("overflows", &sync_status::overflows)
        .def_readonly("locked", &sync_status::locked)
        .def_readonly("snr_db", &sync_status::snr_db)
        .def_readonly("gain", &sync_status::gain)
        .def_readonly("carrier_offset", &sync_status::carrier_offset);
}

void bind_channels(py::module_& module)
{
    py::class_<spike_channel, gr::sync_block, gr::block, gr::basic_block, spike_channel::sptr>(
        module, "spike_channel", "Spikes to detected spikes, at slot rate.")
        .def(py::init(&spike_channel::make), "lanes"_a, "sigma"_a = 0.0, "seed"_a = 0,
             "taps"_a = real_taps{}, "profile"_a = "awgn")
        .def("set_sigma", &spike_channel::set_sigma, "sigma"_a, without_gil());

    general_block<ir_channel>(module, "ir_channel", "Echoes, fading, offsets and noise.")
        .def(py::init(&ir_channel::make), "sigma"_a = 0.0, "seed"_a = 0, "taps"_a = complex_taps{},
             "profile"_a = "awgn", "carrier_offset"_a = 0.0, "clock_offset"_a = 0.0)
        .def("set_sigma", &ir_channel::set_sigma, "sigma"_a, without_gil())
        .def("set_carrier_offset", &ir_channel::set_carrier_offset, "carrier_offset"_a,
             without_gil())
        .def("set_clock_offset", &ir_channel::set_clock_offset, "clock_offset"_a, without_gil());
}

void bind_modem(py::module_& module)
{
    general_block<ir_modulator>(module, "ir_modulator", "Spikes to pulses, bare or in frames.")
        .def(taking_paths(&ir_modulator::make), "lanes"_a, "sps"_a = 8, "pulse_width"_a = 1.0,
             "pulse"_a = real_taps{}, "step_period"_a = 0, "frame"_a = "", "amplitude"_a = 0.0,
             "bursts"_a = false)
        .def("set_amplitude", &ir_modulator::set_amplitude, "amplitude"_a, without_gil())
        .def("set_first_sequence", &ir_modulator::set_first_sequence, "first_sequence"_a,
             without_gil())
        .def("status", &ir_modulator::status, without_gil());

    general_block<ir_sync>(module, "ir_sync", "Received samples to aligned, tagged bare slots.")
        .def(taking_paths(&ir_sync::make), "frame"_a = "demo")
        .def("status", &ir_sync::status, without_gil());

    general_block<ir_detector>(module, "ir_detector", "Bare slots to spikes.")
        .def(py::init(&ir_detector::make), "lanes"_a, "sps"_a = 8, "pulse_width"_a = 1.0,
             "pulse"_a = real_taps{}, "step_period"_a = 0, "detector"_a = "coherent",
             "threshold"_a = 0.5, "false_alarm"_a = 0.0, "sigma"_a = 0.0, "taps"_a = complex_taps{},
             "profile"_a = "awgn", "seed"_a = 0, "steps"_a = 0)
        .def("set_threshold", &ir_detector::set_threshold, "threshold"_a, without_gil())
        .def("set_sigma", &ir_detector::set_sigma, "sigma"_a, without_gil());
}

void bind_ends(py::module_& module)
{
    hier_block<transmitter>(module, "transmitter", "A sensor's spikes to frames of samples.")
        .def(taking_paths(&transmitter::make), "model"_a = "demo", "seed"_a = 0,
             "amplitude"_a = 0.7, "bursts"_a = true)
        .def("set_amplitude", &transmitter::set_amplitude, "amplitude"_a, without_gil())
        .def("set_first_sequence", &transmitter::set_first_sequence, "first_sequence"_a,
             without_gil())
        .def("status", &transmitter::status, without_gil());

    hier_block<receiver>(module, "receiver", "Received samples to decisions.")
        .def(taking_paths(&receiver::make), "model"_a = "demo", "seed"_a = 0, "early"_a = 0.0,
             "unsure"_a = 0.0)
        .def("set_early", &receiver::set_early, "early"_a)
        .def("set_unsure", &receiver::set_unsure, "unsure"_a)
        .def("status", &receiver::status, without_gil());
}

} // namespace

void bind_radio(py::module_& module)
{
    bind_descriptions(module);
    bind_channels(module);
    bind_modem(module);
    bind_ends(module);
}
