// SPDX-License-Identifier: GPL-3.0-or-later
#include "link.h"
#include "events.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/core/instruction_sets.h>
#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/link/decision.h>

#include <nlohmann/json.hpp>
#include <pybind11/stl/filesystem.h>

using namespace gr::neurojscc;
using link::coder;
using std::filesystem::path;
using spike_array = dense_array<std::uint8_t>;

const coder& link_handle::encoder(const std::string& precision, int transmitter)
{
    const std::pair key(precision, transmitter);
    if (!d_encoders.contains(key))
        d_encoders.emplace(key,
                           coder::encoder(d_model, snn::parse_precision(precision), transmitter));
    return d_encoders.at(key);
}

const coder& link_handle::decoder(const std::string& precision)
{
    if (!d_decoders.contains(precision))
        d_decoders.emplace(precision, coder::decoder(d_model, snn::parse_precision(precision)));
    return d_decoders.at(precision);
}

namespace {

// [examples, steps, inputs] to [examples, steps, outputs].
spike_array run_batch(const coder& prototype,
                      const spike_array& in,
                      std::uint64_t seed,
                      std::uint64_t first,
                      std::size_t threads)
{
    const std::size_t examples = in.shape(0), steps = in.shape(1);
    spike_array out({examples, steps, prototype.outputs()});
    const auto inputs = view(in);
    const auto outputs = mutable_view(out);
    {
        const py::gil_scoped_release released;
        thread_pool pool(examples > 1 ? threads : 1);
        std::vector coders(pool.size(), prototype);
        const std::size_t given = steps * prototype.inputs(), made = steps * prototype.outputs();
        pool.run_in_groups(examples, prototype.team_size(),
                           [&](std::size_t i, std::size_t count, std::size_t worker) {
                               coders[worker].process(
                                   {.seed = seed, .first = first + i, .count = count},
                                   inputs.subspan(i * given, count * given),
                                   outputs.subspan(i * made, count * made));
                           });
    }
    return out;
}

spike_array bin(const link_handle& self, py::handle recording)
{
    const auto raster = bin_object(self.get()->front_end, recording);
    spike_array spikes({raster.steps(), raster.width()});
    raster.unpack(mutable_view(spikes));
    return spikes;
}

std::pair<int, double> decide(const spike_array& outputs)
{
    link::rate_decoder decision(outputs.shape(1));
    decision.add(view(outputs));
    return {decision.leader(), decision.confidence(0)};
}

} // namespace

void bind_link(py::module_& module)
{
    const auto getter = [](auto member) {
        return [member](const link_handle& self) { return std::invoke(member, *self.get()); };
    };
    py::class_<link_handle>(module, "_Link")
        .def_static("load", [](const path& name) { return link_handle(link::model::load(name)); })
        .def("save", [](const link_handle& self, const path& name) { self.get()->save(name); })
        .def("description",
             [](const link_handle& self) { return self.get()->description().dump(); })
        .def("front_end", [](const link_handle& self) { return self.get()->front_end.describe(); })
        .def("step_seconds",
             [](const link_handle& self) { return self.get()->front_end.step_seconds(); })
        .def("shape",
             [](const link_handle& self) {
                 const grid shape = self.get()->front_end.shape();
                 return std::tuple(shape.channels, shape.height, shape.width);
             })
        .def("parameters",
             [](const link_handle& self) {
                 std::size_t count = self.get()->decoder.parameter_count();
                 for (const auto& sender : self.get()->transmitters)
                     count += sender.encoder.parameter_count();
                 return count;
             })
        .def("lanes", getter(&link::model::lanes))
        .def("steps", getter(&link::model::steps))
        .def("fingerprint", getter(&link::model::fingerprint))
        .def("sigma",
             [](const link_handle& self, double snr_db) { return self.get()->sigma(snr_db); })
        .def("bin", &bin)
        .def("encode",
             [](link_handle& self, const spike_array& in, std::uint64_t seed, std::uint64_t example,
                const std::string& precision, std::size_t threads, int transmitter) {
                 return run_batch(self.encoder(precision, transmitter), in, seed, example, threads);
             })
        .def("decode",
             [](link_handle& self, const spike_array& in, std::uint64_t seed, std::uint64_t example,
                const std::string& precision, std::size_t threads) {
                 return run_batch(self.decoder(precision), in, seed, example, threads);
             });

    module.def("_locate_model", [](const path& name) { return link::model::locate(name); });
    module.def("_limit_to_avx2", &limit_to_avx2);
    module.def("_decide", &decide);

    module.def("_confidence_interval", [](double accuracy, std::uint64_t examples) {
        const auto [low, high] = link::confidence_interval(accuracy, examples);
        return std::vector{low, high};
    });
    module.def("_check_writable", [](const path& name) { const atomic_file draft(name); });

    bind_training(module);
    bind_link_blocks(module);
}
