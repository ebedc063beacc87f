// SPDX-License-Identifier: GPL-3.0-or-later
// The circuits, for neurojscc.algorithms, which checks shapes and makes the arrays that they fill.
#include "bindings.h"

#include <gnuradio/neurojscc/algorithms/art.h>
#include <gnuradio/neurojscc/algorithms/correlation.h>
#include <gnuradio/neurojscc/algorithms/lif.h>
#include <gnuradio/neurojscc/algorithms/median_filter.h>
#include <gnuradio/neurojscc/algorithms/order.h>
#include <gnuradio/neurojscc/algorithms/similarity.h>
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/instruction_sets.h>

#include <pybind11/stl/filesystem.h>

#include <mutex>

using namespace gr::neurojscc;
using namespace gr::neurojscc::algorithms;

void bind_algorithm_blocks(py::module_& module);

// A report reaches Python as (neurons, ticks, spikes), which is quicker to make and read than a
// class.
template <>
struct py::detail::type_caster<report> {
    static constexpr auto name = const_name("tuple[int, int, int]");

    static handle cast(const report& spent, return_value_policy /*policy*/, handle /*parent*/)
    {
        return py::make_tuple(spent.neurons, spent.ticks, spent.spikes).release();
    }
};

namespace {

using indices = dense_array<std::int32_t>;
using reals = dense_array<double>;
using pair_of_counts = std::pair<std::int64_t, std::int64_t>;
using maybe_simulator = std::optional<simulator*>; // a bare pointer takes far longer over None
using peak = correlation_circuit::peak;

item_type type_in(const py::dtype& type)
{
    const auto bytes = static_cast<std::size_t>(type.itemsize());
    const char kind = type.kind();
    require(kind == 'u' || kind == 'i' || (kind == 'f' && (bytes == 4 || bytes == 8)),
            "the values must be integers or floats");
    if (kind == 'f')
        return bytes == 4 ? item_type::float32 : item_type::float64;
    return static_cast<item_type>(2 * std::countr_zero(bytes) + (kind == 'i'));
}

items items_of(const py::array& array)
{
    require(array.flags() & py::array::c_style, "the array must be contiguous");
    return {array.data(), static_cast<std::size_t>(array.size()), type_in(array.dtype())};
}

extent extent_of(const char* name, pair_of_counts sides)
{
    return {as_count(name, sides.first), as_count(name, sides.second)};
}

template <class Work>
auto unlocked(const Work& work)
{
    const py::gil_scoped_release release;
    return work();
}

// A circuit that outlives a call, and so may meet several threads.
template <class Circuit>
struct shared_circuit {
    explicit shared_circuit(Circuit made) : circuit(std::move(made)) {}

    template <class Work>
    auto use(const Work& work)
    {
        const py::gil_scoped_release release;
        const std::scoped_lock lock(mutex);
        return work(circuit);
    }

    Circuit circuit;
    std::mutex mutex;
};

template <class Circuit>
auto share(Circuit circuit)
{
    return std::make_unique<shared_circuit<Circuit>>(std::move(circuit));
}

template <class Circuit>
py::class_<shared_circuit<Circuit>> bind_saved(py::module_& module, const char* name)
{
    using path_type = const std::filesystem::path&;
    return py::class_<shared_circuit<Circuit>>(module, name)
        .def_static(
            "load", [](path_type path) { return share(Circuit::load(path)); }, without_gil())
        .def("save", [](shared_circuit<Circuit>& self, path_type path) {
            self.use([&](const Circuit& circuit) { circuit.save(path); });
        });
}

template <class T>
dense_array<T> array_of(const std::vector<T>& values)
{
    return dense_array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

py::tuple raster_of(const simulator& simulated)
{
    std::vector<std::int64_t> spikes;
    for (const spike& each : simulated.raster())
        spikes.insert(spikes.end(),
                      {static_cast<std::int64_t>(each.tick), each.layer, each.neuron});
    py::dict layers;
    for (const auto& layer : simulated.layers())
        layers[layer.name.c_str()] = layer.most_neurons;
    return py::make_tuple(array_of(spikes), layers);
}

// Along the last axis. Returns the report, the indices and the values.
py::tuple order(std::string_view goal,
                const py::array& values,
                std::int64_t levels,
                double low,
                double resolution,
                int digits,
                std::int64_t neurons,
                maybe_simulator simulated)
{
    const items in = items_of(values);
    const py::ssize_t* sides = values.shape();
    const py::ssize_t axes = values.ndim();
    const order_config config{static_cast<std::size_t>(values.shape(axes - 1)),
                              in.type,
                              {as_count("levels", levels), low, resolution, digits}};
    const std::vector shape(sides, sides + axes - (goal != "sort"));
    indices places(shape);
    py::array picked(values.dtype(), shape);
    const auto run = [&, out = mutable_view(places), copy = picked.mutable_data()](auto circuit) {
        const auto work = [&] { return circuit.run(in, out, copy, simulated.value_or(nullptr)); };
        // Giving up Python's lock would take longer than a short vector does.
        const report spent = in.size < 256 && !simulated ? work() : unlocked(work);
        return py::make_tuple(spent, places, picked);
    };
    if (goal == "sort")
        return run(sort_circuit(config));
    if (goal == "median")
        return run(median_circuit(config));
    using enum extremum_circuit::goal;
    return run(
        extremum_circuit(goal == "min" ? least : greatest, config, as_count("neurons", neurons)));
}

void bind_filters(py::module_& module)
{
    module.def("median_cost", &median_circuit::cost);
    module.def("median_filter", [](const py::array& image, pair_of_counts size,
                                   pair_of_counts window) {
        const items in = items_of(image);
        py::array filtered(image.dtype(), std::vector(image.shape(), image.shape() + image.ndim()));
        median_filter filter({extent_of("size", window), in.type});
        unlocked(
            [&, out = filtered.mutable_data()] { filter.run(in, extent_of("shape", size), out); });
        return filtered;
    });
    using stream = shared_circuit<running_median>;
    py::class_<stream>(module, "RunningMedian")
        .def(py::init([](std::int64_t window, const py::dtype& type) {
            return share(running_median(as_count("window", window), type_in(type)));
        }))
        .def("reset",
             [](stream& self) { self.use([](running_median& filter) { filter.reset(); }); })
        .def("run", [](stream& self, const py::array& samples) {
            py::array filtered(samples.dtype(), samples.size());
            const report spent =
                self.use([in = items_of(samples), out = filtered.mutable_data()](
                             running_median& filter) { return filter.run(in, out); });
            return py::make_tuple(spent, filtered);
        });
}

void bind_layers(py::module_& module)
{
    module.def("similarity",
               [](const py::array& queries, const py::array& templates, std::size_t features,
                  double resolution, indices nearest, reals distances, maybe_simulator simulated) {
                   return unlocked([&, in = items_of(queries), bank = items_of(templates),
                                    first = mutable_view(nearest), all = mutable_view(distances)] {
                       return similarity_circuit({bank, features}, resolution)
                           .run(in, first, all, simulated.value_or(nullptr));
                   });
               });
    module.def("lif", [](const py::array& inputs, const py::array& weights, std::size_t features,
                         const std::vector<double>& bias, double threshold, double leak,
                         std::int64_t max_ticks, indices latencies, maybe_simulator simulated) {
        return unlocked(
            [&, in = items_of(inputs), bank = items_of(weights), out = mutable_view(latencies)] {
                return lif_circuit({bank, features}, bias,
                                   {threshold, leak, as_count("max_ticks", max_ticks)})
                    .run(in, out, simulated.value_or(nullptr));
            });
    });
}

void bind_knn(py::module_& module)
{
    using knn = shared_circuit<knn_circuit>;
    bind_saved<knn_circuit>(module, "Knn")
        .def(py::init([](const py::array& templates, std::size_t features, const indices& classes,
                         std::int64_t k, double resolution, const std::string& names) {
            return unlocked([&, bank = items_of(templates), labels = view(classes)] {
                return share(knn_circuit({bank, features}, {labels.begin(), labels.end()},
                                         {as_count("k", k), resolution}, names));
            });
        }))
        .def("settings",
             [](const knn& self) {
                 const knn_circuit& circuit = self.circuit;
                 return py::dict(
                     "features"_a = circuit.templates().features(), "k"_a = circuit.settings().k,
                     "resolution"_a = circuit.settings().resolution,
                     "classes"_a = circuit.classes(), "class_names"_a = circuit.class_names());
             })
        .def("set_k",
             [](knn& self, std::int64_t k) {
                 self.use([k](knn_circuit& circuit) { circuit.set_k(as_count("k", k)); });
             })
        .def("run", [](knn& self, const py::array& queries, indices classes, indices neighbours,
                       reals distances, maybe_simulator simulated) {
            const knn_circuit::results out{mutable_view(classes), mutable_view(neighbours),
                                           mutable_view(distances)};
            return self.use([&, in = items_of(queries)](knn_circuit& circuit) {
                return circuit.run(in, out, simulated.value_or(nullptr));
            });
        });
}

void bind_art(py::module_& module)
{
    using art = shared_circuit<art_circuit>;
    using enum art_circuit::mode;
    bind_saved<art_circuit>(module, "Art")
        .def(py::init([](std::size_t features, bool is_fuzzy, double vigilance,
                         double learning_rate, std::int64_t max_categories, double resolution,
                         double choice, double full_scale) {
            return share(art_circuit({features, is_fuzzy ? fuzzy : nearest, vigilance,
                                      learning_rate, as_count("max_categories", max_categories),
                                      resolution, choice, full_scale}));
        }))
        .def("settings",
             [](const art& self) {
                 const auto& is = self.circuit.settings();
                 return py::dict("features"_a = is.features, "fuzzy"_a = is.kind == fuzzy,
                                 "vigilance"_a = is.vigilance, "learning_rate"_a = is.learning_rate,
                                 "max_categories"_a = is.max_categories,
                                 "resolution"_a = is.resolution, "choice"_a = is.choice,
                                 "full_scale"_a = is.full_scale);
             })
        .def("set_vigilance",
             [](art& self, double vigilance) {
                 self.use([=](art_circuit& circuit) { circuit.set_vigilance(vigilance); });
             })
        .def("templates",
             [](art& self) {
                 return array_of(
                     self.use([](const art_circuit& circuit) { return circuit.templates(); }));
             })
        .def("run", [](art& self, const py::array& inputs, bool learn, indices categories,
                       maybe_simulator simulated) {
            return self.use(
                [&, in = items_of(inputs), out = mutable_view(categories)](art_circuit& circuit) {
                    std::vector<std::uint8_t> novel(out.size());
                    return circuit.run(in, learn, out, novel, simulated.value_or(nullptr));
                });
        });
}

// A row for each peak: its fine shift down and to the right.
reals fine_shifts(const std::vector<peak>& peaks)
{
    std::vector<double> table;
    for (const peak& each : peaks)
        table.insert(table.end(), {each.fine_down, each.fine_right});
    return array_of(table);
}

// A small circuit serves the next call too, since making its workspace takes as long as using it.
std::shared_ptr<correlation_circuit> correlator_for(const correlation_circuit::config& settings)
{
    thread_local std::shared_ptr<correlation_circuit> kept;
    if (kept && kept->settings() == settings)
        return kept;
    auto made = std::make_shared<correlation_circuit>(settings);
    return settings.size.area() <= 1 << 16 ? kept = made : made;
}

void bind_correlation(py::module_& module)
{
    module.def("correlate", [](const py::array& f, const py::array& g, pair_of_counts size,
                               pair_of_counts max_shift, bool subtract_mean,
                               maybe_simulator simulated) {
        const auto circuit = correlator_for(
            {extent_of("shape", size), extent_of("max_shift", max_shift), subtract_mean});
        const items first = items_of(f), second = items_of(g);
        peak found;
        reals surface(static_cast<py::ssize_t>(circuit->shifts().area()));
        const report spent = unlocked([&, out = mutable_view(surface)] {
            return circuit->run(first, second, {&found, 1}, out, simulated.value_or(nullptr));
        });
        return py::make_tuple(spent, std::pair(found.down, found.right),
                              std::pair(found.fine_down, found.fine_right), surface);
    });
    module.def("piv", [](const py::array& a, const py::array& b, pair_of_counts frame,
                         std::int64_t window, std::int64_t overlap, std::int64_t max_shift,
                         bool subtract_mean, maybe_simulator simulated) {
        piv_circuit circuit({extent_of("shape", frame), as_count("window", window),
                             as_count("overlap", overlap), as_count("max_shift", max_shift),
                             subtract_mean});
        const items first = items_of(a), second = items_of(b);
        std::vector<peak> peaks(circuit.grid().area());
        const report spent = unlocked(
            [&] { return circuit.run(first, second, peaks, simulated.value_or(nullptr)); });
        return py::make_tuple(spent, fine_shifts(peaks), circuit.grid().rows);
    });
}

} // namespace

void bind_algorithms(py::module_& module)
{
    py::enum_<item_type> types(module, "item_type", "The kind of number in an algorithm's stream.");
    for (const char* name : {"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64",
                             "int64", "float32", "float64"})
        types.value(name, type_in(py::dtype(name)));
    bind_algorithm_blocks(module);

    auto circuits =
        module.def_submodule("circuits", "The C++ behind neurojscc.algorithms: use that.");
    py::class_<simulator>(circuits, "Simulator").def(py::init()).def("raster", raster_of);
    circuits.def("narrowest_type", [](const py::array& integers) {
        return static_cast<int>(narrowest_type(items_of(integers)));
    });
    circuits.def("spin_multiply_adds", spin_multiply_adds);
    circuits.def("order", order);
    bind_filters(circuits);
    bind_layers(circuits);
    bind_knn(circuits);
    bind_art(circuits);
    bind_correlation(circuits);
}
