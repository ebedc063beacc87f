// SPDX-License-Identifier: GPL-3.0-or-later
#include "events.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/events/summary.h>

#include <pybind11/stl/filesystem.h>

using namespace gr::neurojscc;
using namespace gr::neurojscc::events;

namespace {

// A path or an array, in a form that can be opened without the GIL.
class python_recording
{
public:
    python_recording(py::handle input, std::string name) : d_name(std::move(name))
    {
        if (py::isinstance<py::str>(input) || py::hasattr(input, "__fspath__")) {
            d_path = input.cast<std::filesystem::path>();
            return;
        }
        const auto numpy = py::module_::import("numpy");
        py::array array =
            py::isinstance<py::dict>(input)
                ? numpy.attr("rec").attr("fromarrays")(py::list(input.attr("values")()),
                                                       "names"_a = py::list(input.attr("keys")()))
                : numpy.attr("ascontiguousarray")(input);
        if (array.dtype().has_fields()) { // a header cannot describe fields that are out of order
            py::list fields;
            for (const auto field : array.dtype().attr("names"))
                fields.append(py::make_tuple(field, array.dtype()[field]));
            array = array.attr("astype")(fields, "copy"_a = false);
        }
        d_header =
            py::repr(numpy.attr("lib").attr("format").attr("header_data_from_array_1_0")(array));
        d_values = {static_cast<const std::byte*>(array.data()),
                    static_cast<std::size_t>(array.nbytes())};
        d_owner = std::move(array);
    }

    recording open(const read_options& options) const
    {
        return d_owner ? open_array(d_name, d_header, d_values, options)
                       : open_recording(d_path, options);
    }

    example keep(std::string label, const read_options& options) const
    {
        if (d_owner)
            return keep_in_memory(open(options), std::move(label));
        return {std::move(label),
                [path = d_path, options] { return open_recording(path, options); }};
    }

private:
    std::string d_name;
    std::filesystem::path d_path;
    std::string d_header;
    std::span<const std::byte> d_values;
    py::object d_owner;
};

std::vector<example> examples_of(const py::iterable& pairs, const read_options& options)
{
    std::vector<example> examples;
    for (const auto pair : pairs) {
        const auto [input, label] = pair.cast<std::pair<py::object, std::string>>();
        examples.push_back(python_recording(input, fmt::format("example {}", examples.size()))
                               .keep(label, options));
    }
    return examples;
}

part part_named(const std::string& name)
{
    require(name == "train" || name == "test", "the part must be train or test, not '{}'", name);
    return name == "train" ? part::train : part::test;
}

py::dict facts_of(const recording_summary& summary)
{
    py::dict facts("kind"_a = summary.kind, "duration_s"_a = py::none());
    const auto add = [&](const py::dict& more) { facts.attr("update")(more); };
    if (const auto& events = summary.events) {
        const auto size = events->stated_sensor.value_or(likely_sensor(events->extent));
        add(py::dict("format"_a = summary.format, "events"_a = events->events,
                     "on_events"_a = events->on_events, "width"_a = size.width,
                     "height"_a = size.height,
                     "size_is_stated"_a = events->stated_sensor.has_value(),
                     "duration_s"_a = events->duration_us() / 1e6));
        if (events->events)
            add(py::dict("first_us"_a = events->earliest, "last_us"_a = events->latest));
    } else if (summary.steps) {
        const auto [channels, height, width] = summary.shape;
        add(py::dict("steps"_a = summary.steps, "channels"_a = channels, "height"_a = height,
                     "width"_a = width, "spikes"_a = summary.spikes));
    } else {
        add(py::dict("samples"_a = summary.samples, "channels"_a = summary.shape.channels));
        if (summary.sample_rate > 0)
            add(py::dict("sample_rate"_a = summary.sample_rate,
                         "duration_s"_a = summary.samples / summary.sample_rate));
    }
    return facts;
}

py::list facts_of_part(const dataset& data, const std::string& which, std::size_t threads)
{
    std::vector<recording_summary> summaries;
    {
        const py::gil_scoped_release released;
        const auto& examples = data.examples(part_named(which));
        summaries.resize(examples.size());
        thread_pool(threads).run(examples.size(), [&](std::size_t i, std::size_t /*worker*/) {
            summaries[i] = summarise(examples[i].open());
        });
    }
    py::list all;
    for (const auto& summary : summaries)
        all.append(facts_of(summary));
    return all;
}

dense_array<std::uint8_t> unpacked(const spike_raster& raster, const grid& shape)
{
    dense_array<std::uint8_t> spikes({raster.steps(), shape.channels, shape.height, shape.width});
    raster.unpack(mutable_view(spikes));
    return spikes;
}

py::dict picture_of(const dataset& data, const std::string& which, std::size_t index)
{
    const auto& chosen = data.examples(part_named(which)).at(index);
    const auto input = chosen.open();
    if (const auto* ready = std::get_if<binned_spikes>(&input.content))
        return py::dict("spikes"_a = unpacked(ready->raster, ready->shape));
    if (const auto* signal = std::get_if<sampled_signal>(&input.content))
        return py::dict(
            "signal"_a = py::array({signal->samples(), signal->channels}, signal->values.data()));
    const event_picture picture(chosen.open().events(), summarise(input.events()));
    return py::dict(
        "by_place"_a =
            py::array({picture.shape.channels, picture.shape.height, picture.shape.width},
                      picture.by_place.data()),
        "by_time"_a = py::array({std::size_t{2}, event_picture::time_bins}, picture.by_time.data()),
        "pool"_a = picture.pool);
}

void bind_options(py::module_& module)
{
    py::class_<read_options>(module, "ReadOptions", "How recordings are read.")
        .def(py::init([](std::string columns, std::string time_unit,
                         std::optional<std::pair<int, int>> sensor, bool fit_sensor) {
                 read_options options{std::move(columns), std::move(time_unit), {}, fit_sensor};
                 if (sensor)
                     options.sensor = sensor_size{sensor->first, sensor->second};
                 options.validate();
                 return options;
             }),
             "columns"_a = "", "time_unit"_a = "", "sensor"_a = py::none(), "fit_sensor"_a = false);

    using options = front_end_options;
    py::class_<options>(module, "FrontEndOptions", "What is left as None is chosen from the data.")
        .def(py::init())
        .def_readwrite("preferred_steps", &options::preferred_steps)
        .def_readwrite("steps", &options::steps)
        .def_readwrite("duration", &options::duration)
        .def_readwrite("pool", &options::pool)
        .def_readwrite("events_per_spike", &options::events_per_spike)
        .def_readwrite("flip_x", &options::flip_x)
        .def_readwrite("flip_y", &options::flip_y)
        .def_readwrite("denoise", &options::denoise)
        .def_readwrite("delta", &options::delta)
        .def_readwrite("levels", &options::levels)
        .def_readwrite("bands", &options::bands)
        .def_property("crop", py::cpp_function(),
                      [](options& self, std::array<int, 4> crop) {
                          self.crop = region{crop[0], crop[1], crop[2], crop[3]};
                      })
        .def_property("polarity", py::cpp_function(), [](options& self, const std::string& name) {
            self.polarity = polarity_named(name);
        });
}

void bind_front_end(py::module_& module)
{
    py::class_<front_end>(module, "FrontEnd", "How a recording becomes an encoder's input.")
        .def_readonly("steps", &front_end::steps)
        .def_property_readonly(
            "shape",
            [](const front_end& self) {
                const auto [channels, height, width] = self.shape();
                return std::tuple(channels, height, width);
            },
            "Channels, rows and columns of one step.")
        .def_property_readonly("step_seconds", &front_end::step_seconds, "Zero if unknown.")
        .def(
            "bin",
            [](const front_end& self, py::handle input, const read_options& options) {
                return unpacked(bin_object(self, input, options), self.shape());
            },
            "input"_a, "options"_a = read_options(),
            "Return uint8 [steps, channels, rows, columns].")
        .def("__str__", &front_end::describe);
}

void bind_dataset(py::module_& module)
{
    py::class_<dataset>(module, "NativeDataset", "What Dataset wraps.")
        .def(py::init([](const std::filesystem::path& data, const read_options& options) {
                 return dataset::open(data.string(), options);
             }),
             "data"_a, "options"_a)
        .def(py::init([](const py::iterable& train, const py::iterable& test,
                         const read_options& options) {
                 return dataset("the data set", examples_of(train, options),
                                examples_of(test, options), options);
             }),
             "train"_a, "test"_a, "options"_a)
        .def_property_readonly("name", [](const dataset& self) { return file_text(self.name()); })
        .def_property_readonly("has_test_part", &dataset::has_test_part)
        .def(
            "classes",
            [](const dataset& self, const std::string& which) {
                return self.classes(part_named(which));
            },
            "part"_a, without_gil())
        .def(
            "labels",
            [](const dataset& self, const std::string& which) {
                std::vector<std::string> labels;
                for (const auto& one : self.examples(part_named(which)))
                    labels.push_back(one.label);
                return labels;
            },
            "part"_a, without_gil())
        .def("choose_front_end", &dataset::choose_front_end, "options"_a, "classes"_a, "threads"_a,
             without_gil())
        .def("facts", &facts_of_part, "part"_a, "threads"_a)
        .def("picture", &picture_of, "part"_a, "index"_a);
    module.def("is_recording_file", &is_recording_file, "path"_a,
               "Whether a set's folder would take this file for a recording.");
    module.def(
        "is_one_recording",
        [](const std::filesystem::path& data) { return is_one_recording(data.string()); }, "data"_a,
        "Whether DATA names one recording rather than a set.");
}

} // namespace

spike_raster bin_object(const front_end& front, py::handle input, const read_options& options)
{
    const python_recording source(input, "the array");
    std::vector<std::string> warnings;
    auto reading = options;
    reading.warn = [&](const std::string& warning) { warnings.push_back(warning); };
    spike_raster raster;
    {
        const py::gil_scoped_release released;
        raster = front.bin(source.open(reading), reading);
    }
    warn_in_python(warnings);
    return raster;
}

py::str file_text(const std::string& text)
{
    return py::module_::import("os").attr("fsdecode")(py::bytes(text));
}

void warn_in_python(const std::vector<std::string>& warnings)
{
    for (const auto& warning : warnings)
        if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", warning.c_str()) != 0)
            throw py::error_already_set();
}

void bind_events(py::module_& module)
{
    bind_options(module);
    bind_front_end(module);
    bind_dataset(module);
    bind_event_files(module);
    bind_event_blocks(module);
}
