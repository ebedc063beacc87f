// SPDX-License-Identifier: GPL-3.0-or-later
#include "link.h"

#include <gnuradio/neurojscc/events/dataset.h>
#include <gnuradio/neurojscc/link/trainer.h>

#include <nlohmann/json.hpp>
#include <pybind11/stl/filesystem.h>

using namespace gr::neurojscc;
using link::trainer;
using nlohmann::json;

namespace {

py::dict to_report(const link::evaluation& result, std::size_t classes)
{
    const auto& scores = result.scores;
    return py::dict("accuracy"_a = scores.accuracy(), "scored"_a = scores.scored(),
                    "accuracy_by_step"_a = scores.accuracy_by_step(),
                    "steps_to_decision"_a = scores.steps_to_decision(),
                    "confusion"_a = scores.confusion(classes), "decisions"_a = result.decisions,
                    "density"_a = result.density, "sigma"_a = result.sigma,
                    "encoder_operations"_a = result.encoder_operations,
                    "decoder_operations"_a = result.decoder_operations);
}

void raise_pending_signals()
{
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0)
        throw py::error_already_set();
}

py::dict evaluate(const link_handle& model,
                  const spike_set& examples,
                  double snr_db,
                  const std::string& channel,
                  const std::string& precision,
                  std::uint64_t seed,
                  std::size_t draws,
                  std::size_t threads)
{
    const auto result = [&] {
        const py::gil_scoped_release released;
        thread_pool pool(threads);
        return link::evaluate(model.get(), examples,
                              {snr_db, radio::parse_channel(channel),
                               snn::parse_precision(precision), seed, draws, raise_pending_signals},
                              pool);
    }();
    return to_report(result, examples.classes.size());
}

} // namespace

void bind_training(py::module_& module)
{
    py::class_<spike_set>(module, "_SpikeSet")
        .def(py::init([](const link_handle& model, const events::dataset& data, std::size_t threads,
                         std::size_t limit) {
            const py::gil_scoped_release released;
            return data.bin(events::part::test, model.get()->front_end, model.get()->classes,
                            threads, limit);
        }))
        .def("__len__", &spike_set::size)
        .def_readonly("skipped", &spike_set::skipped)
        .def_readonly("labels", &spike_set::labels)
        .def("spikes", [](const spike_set& self, std::size_t index) {
            const auto& raster = self.examples.at(index);
            dense_array<std::uint8_t> spikes({raster.steps(), raster.width()});
            raster.unpack(mutable_view(spikes));
            return spikes;
        });
    module.def("_evaluate", &evaluate);

    module.def("_create_model", [](const std::string& options, std::vector<std::string> classes,
                                   std::optional<std::array<std::size_t, 3>> shape,
                                   std::size_t steps) {
        const auto layout =
            shape ? std::optional(grid{(*shape)[0], (*shape)[1], (*shape)[2]}) : std::nullopt;
        return link_handle(
            link::untrained_model(json::parse(options), std::move(classes), layout, steps));
    });

    py::class_<trainer>(module, "_Trainer")
        .def(py::init([](const events::dataset& data, const std::string& options,
                         const events::front_end_options& binning,
                         const std::vector<std::string>& classes, std::size_t threads) {
            const py::gil_scoped_release released;
            return trainer::for_dataset(data, json::parse(options), binning, classes, threads);
        }))
        .def("updates_done", &trainer::updates_done)
        .def("updates_per_epoch", &trainer::updates_per_epoch)
        .def("updates_in_all", &trainer::updates_in_all)
        .def("summary", &trainer::summary)
        .def(
            "advance",
            [](trainer& self) {
                const auto [loss, accuracy, pulses] = self.advance();
                return std::tuple(loss, accuracy, pulses);
            },
            without_gil())
        .def(
            "validate",
            [](trainer& self, std::size_t draws) {
                const auto result = self.validate(draws);
                return result ? std::optional(result->scores.accuracy()) : std::nullopt;
            },
            without_gil())
        .def(
            "result", [](trainer& self) { return link_handle(self.result()); }, without_gil())
        .def("save_checkpoint", &trainer::save_checkpoint, without_gil())
        .def("resume", &trainer::resume, without_gil());
}
