// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/lif_module.h>
#include <gnuradio/neurojscc/spike_art.h>
#include <gnuradio/neurojscc/spike_knn.h>
#include <gnuradio/neurojscc/spike_max.h>
#include <gnuradio/neurojscc/spike_median.h>
#include <gnuradio/neurojscc/spike_min.h>
#include <gnuradio/neurojscc/spike_similarity.h>
#include <gnuradio/neurojscc/spike_sort.h>
#include <gnuradio/neurojscc/spike_xcorr.h>

#include <pybind11/stl/filesystem.h>

using namespace gr::neurojscc;

namespace {

template <class Block>
using circuit_class = py::class_<Block, circuit_block, std::shared_ptr<Block>>;
using reals = py::array_t<double, py::array::c_style | py::array::forcecast>;
using path_type = std::filesystem::path;

constexpr auto floats = item_type::float32;

std::vector<double> flat(const reals& values)
{
    return {values.data(), values.data() + values.size()};
}

// Rows may come as a table, or end to end.
std::vector<double> rows_of(const reals& table, int vlen)
{
    require(table.ndim() < 2 || (table.ndim() == 2 && table.shape(1) == vlen),
            "each row must have vlen values, which is {}", vlen);
    return flat(table);
}

template <class Block, class... More>
void bind_coded(py::module_& module, const char* name, const char* doc, const More&... more)
{
    circuit_class<Block>(module, name, doc)
        .def(py::init(&Block::make), "vlen"_a = 8, "type"_a = floats, "levels"_a = 0, "low"_a = 0.0,
             "resolution"_a = 1.0, "digits"_a = 0, more...);
}

void bind_order_blocks(py::module_& module)
{
    bind_coded<spike_max>(module, "spike_max",
                          "The greatest value of each vector, and optionally its index.",
                          "neurons"_a = 0);
    bind_coded<spike_min>(module, "spike_min",
                          "The least value of each vector, and optionally its index.",
                          "neurons"_a = 0);
    bind_coded<spike_sort>(module, "spike_sort",
                           "Each vector in stable descending order, and optionally that order.");
    circuit_class<spike_median>(
        module, "spike_median",
        "The median of each vector or, with a window, a median filter for a "
        "stream (vlen 1), within each vector, or over an image of some rows.")
        .def(py::init(&spike_median::make), "vlen"_a = 9, "type"_a = floats, "window"_a = 0,
             "rows"_a = 1);
}

void bind_template_blocks(py::module_& module)
{
    circuit_class<spike_similarity>(
        module, "spike_similarity",
        "The nearest template's index, and optionally all squared distances.")
        .def(py::init([](int vlen, const reals& templates, item_type type, double resolution) {
                 return spike_similarity::make(vlen, rows_of(templates, vlen), type, resolution);
             }),
             "vlen"_a, "templates"_a, "type"_a = floats, "resolution"_a = 1.0);

    circuit_class<spike_knn>(
        module, "spike_knn",
        "The class of each vector, by its k nearest templates: those of a file "
        "that algorithms.KNN saved, or those given. k = 0 is the file's, or 3.")
        .def(
            py::init([](int vlen, const path_type& path, item_type type, int k,
                        const reals& templates, const std::vector<int>& labels, double resolution) {
                return spike_knn::make(vlen, path, type, k, rows_of(templates, vlen), labels,
                                       resolution);
            }),
            "vlen"_a, "path"_a = "", "type"_a = floats, "k"_a = 0, "templates"_a = py::list(),
            "labels"_a = py::list(), "resolution"_a = 1.0)
        .def("k", &spike_knn::k, without_gil(), "How many neighbours vote.")
        .def("set_k", &spike_knn::set_k, "k"_a, without_gil(), "Change how many neighbours vote.")
        .def(
            "save", [](const spike_knn& block, const path_type& path) { block.save(path); },
            "path"_a, without_gil(), "Write the templates and their classes.");

    circuit_class<spike_art>(
        module, "spike_art",
        "The category of each vector, and optionally whether it is novel. A file "
        "at path brings its templates and all their settings.")
        .def(py::init([](int vlen, const path_type& path, item_type type, bool fuzzy,
                         double vigilance, double learning_rate, int max_categories,
                         double resolution, double full_scale, bool learn,
                         const path_type& save_path) {
                 return spike_art::make(vlen, path, type, fuzzy, vigilance, learning_rate,
                                        max_categories, resolution, full_scale, learn, save_path);
             }),
             "vlen"_a = 8, "path"_a = "", "type"_a = floats, "fuzzy"_a = false, "vigilance"_a = 1.0,
             "learning_rate"_a = 0.5, "max_categories"_a = 4096, "resolution"_a = 1.0,
             "full_scale"_a = 1.0, "learn"_a = true, "save_path"_a = "")
        .def("categories", &spike_art::categories, without_gil(), "How many categories there are.")
        .def("set_vigilance", &spike_art::set_vigilance, "vigilance"_a, without_gil(),
             "Change how close a match must be.")
        .def("set_learn", &spike_art::set_learn, "learn"_a, without_gil(),
             "Start or stop learning.")
        .def(
            "save", [](const spike_art& block, const path_type& path) { block.save(path); },
            "path"_a, without_gil(), "Write the templates and the settings.");

    circuit_class<lif_module>(module, "lif_module",
                              "The tick at which each integrate-and-fire neuron fires, or -1.")
        .def(py::init([](int vlen, const reals& weights, item_type type, const reals& bias,
                         double threshold, double leak, int max_ticks) {
                 return lif_module::make(vlen, rows_of(weights, vlen), type, flat(bias), threshold,
                                         leak, max_ticks);
             }),
             "vlen"_a, "weights"_a, "type"_a = floats, "bias"_a = std::vector<double>{0},
             "threshold"_a = 1.0, "leak"_a = 0.0, "max_ticks"_a = 256);
}

} // namespace

void bind_algorithm_blocks(py::module_& module)
{
    py::class_<circuit_block, gr::sync_block, gr::block, gr::basic_block,
               std::shared_ptr<circuit_block>>(module, "circuit_block",
                                               "A block that runs a spiking algorithm.")
        .def("neurons", &circuit_block::neurons, without_gil(), "The most neurons used so far.")
        .def("ticks", &circuit_block::ticks, without_gil(), "The ticks spent so far.")
        .def("spikes", &circuit_block::spikes, without_gil(), "The spikes fired so far.")
        .def("invalid", &circuit_block::invalid, without_gil(),
             "How many input values were NaN or out of range.");
    bind_order_blocks(module);
    bind_template_blocks(module);
    circuit_class<spike_xcorr>(module, "spike_xcorr",
                               "The shift between two vectors or images, and optionally their "
                               "correlation. With a window, a shift for each window: PIV.")
        .def(py::init(&spike_xcorr::make), "vlen"_a = 64, "type"_a = floats, "max_shift"_a = 8,
             "rows"_a = 1, "subtract_mean"_a = false, "window"_a = 0, "overlap"_a = 0);
}
