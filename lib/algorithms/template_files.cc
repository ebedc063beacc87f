// SPDX-License-Identifier: GPL-3.0-or-later
// The files of k-NN and ART: safetensors, with the settings as JSON in the description.
#include "template_layer.h"

#include <gnuradio/neurojscc/algorithms/art.h>
#include <gnuradio/neurojscc/algorithms/similarity.h>
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>

#include <nlohmann/json.hpp>

namespace gr::neurojscc::algorithms {
namespace {

using nlohmann::json;

const file_format knn_format{"k-NN"};
const file_format art_format{"ART"};

// Adds the templates and their shape, and writes the file.
void save_with(tensor_writer& writer,
               std::vector<double> weights,
               std::size_t length,
               json description,
               const std::filesystem::path& path,
               const file_format& format)
{
    description["templates"] = weights.size() / length;
    description["length"] = length;
    const template_tensors tensors(std::move(weights), length, writer);
    description["terms"] = tensors.terms();
    writer.save(path, format, description.dump());
}

// Returns `build(reader, description, weights)`, naming the file in any error.
template <class Build>
auto load_with(const std::filesystem::path& path, const file_format& format, const Build& build)
{
    const mapped_file file(path);
    try {
        const tensor_reader reader(file.bytes(), format);
        const auto description = json::parse(reader.description());
        const std::size_t count = description.at("templates").get<std::size_t>() *
                                  description.at("length").get<std::size_t>();
        return build(reader, description,
                     template_tensors::read(reader, count, description.at("terms")));
    } catch (const json::exception& fault) {
        fail("{}: bad description: {}", path.string(), fault.what());
    } catch (const error& fault) {
        fail("{}: {}", path.string(), fault.what());
    }
}

} // namespace

void knn_circuit::save(const std::filesystem::path& path) const
{
    tensor_writer writer;
    const std::vector<float> classes(d_classes.begin(), d_classes.end());
    writer.add("classes", {classes.size()}, classes);
    save_with(
        writer, d_bank.weights(), d_bank.features(),
        {{"k", d_config.k}, {"resolution", d_config.resolution}, {"class_names", d_class_names}},
        path, knn_format);
}

knn_circuit knn_circuit::load(const std::filesystem::path& path, on_invalid policy)
{
    const auto build = [policy](const tensor_reader& reader, const json& saved, items weights) {
        template_bank bank(weights, saved.at("length"));
        const auto classes = reader.values("classes", bank.size());
        require(count_outside(classes, 0, max_classes) == 0, "a class is out of range");
        return knn_circuit(std::move(bank), {classes.begin(), classes.end()},
                           {saved.at("k"), saved.at("resolution"), policy},
                           saved.at("class_names"));
    };
    return load_with(path, knn_format, build);
}

void art_circuit::save(const std::filesystem::path& path) const
{
    tensor_writer writer;
    save_with(writer, templates(), d_config.template_length(),
              {{"features", d_config.features},
               {"fuzzy", d_config.kind == mode::fuzzy},
               {"vigilance", d_config.vigilance},
               {"learning_rate", d_config.learning_rate},
               {"max_categories", d_config.max_categories},
               {"resolution", d_config.resolution},
               {"choice", d_config.choice},
               {"full_scale", d_config.full_scale}},
              path, art_format);
}

art_circuit art_circuit::load(const std::filesystem::path& path, on_invalid policy)
{
    const auto build = [policy](const tensor_reader&, const json& saved,
                                const std::vector<double>& weights) {
        return art_circuit({.features = saved.at("features"),
                            .kind = saved.at("fuzzy").get<bool>() ? mode::fuzzy : mode::nearest,
                            .vigilance = saved.at("vigilance"),
                            .learning_rate = saved.at("learning_rate"),
                            .max_categories = saved.at("max_categories"),
                            .resolution = saved.at("resolution"),
                            .choice = saved.at("choice"),
                            .full_scale = saved.at("full_scale"),
                            .policy = policy},
                           weights);
    };
    return load_with(path, art_format, build);
}

} // namespace gr::neurojscc::algorithms
