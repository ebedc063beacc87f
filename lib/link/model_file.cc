// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/core/safetensors.h>
#include <gnuradio/neurojscc/link/model.h>

#include <dlfcn.h>
#include <nlohmann/json.hpp>
#include <xxhash.h>

namespace gr::neurojscc::link {
namespace {
using nlohmann::json;

const file_format model_format{"model", 1};
constexpr std::array source_code_parts{std::pair{"encoder", &baselines::source_code::encoder},
                                       std::pair{"codebook", &baselines::source_code::codebook},
                                       std::pair{"decoder", &baselines::source_code::decoder}};

// Calls visit(name in the file, tensor) for every parameter.
template <class Model, class Visit>
void for_each_tensor(Model& link, const Visit& visit)
{
    for (std::size_t i = 0; i < link.transmitters.size(); ++i)
        for (const auto& tensor : link.transmitters[i].encoder.tensors())
            visit(fmt::format("encoder{}.{}", i, tensor.name), tensor);
    for (const auto& tensor : link.decoder.tensors())
        visit("decoder." + tensor.name, tensor);
    for (auto& code : link.source_code)
        for (const auto& [name, part] : source_code_parts)
            for (const auto& tensor : (code.*part).tensors())
                visit(fmt::format("source_code.{}.{}", name, tensor.name), tensor);
}

json parse_description(const std::string& text)
{
    return json::parse(text, [](int depth, json::parse_event_t, json&) {
        require(depth < 16, "its description is nested too deeply");
        return true;
    });
}

json describe(const snn::network& net)
{
    return {{"input", {net.input.channels, net.input.height, net.input.width}},
            {"populations", net.description()}};
}

// `weights_left` is how many the file can still hold.
snn::network read_network(const json& entry, std::size_t& weights_left)
{
    const json& input = entry.at("input");
    auto net = snn::network::from_description(
        entry.at("populations"), {input.at(0), input.at(1), input.at(2)}, 1, weights_left);
    weights_left -= std::min(weights_left, net.parameter_count());
    return net;
}

model read_description(const json& description, std::size_t most_weights)
{
    model link{.scheme = parse_scheme(description.at("scheme").get<std::string>()),
               .front_end = description.at("front_end"),
               .transmitters = {},
               .decoder = read_network(description.at("decoder"), most_weights),
               .classes = description.at("classes"),
               .radio = description.at("radio"),
               .density = description.at("density"),
               .snr_db = description.at("snr_db"),
               .training = description.at("training").dump(),
               .idle_lanes = description.at("idle_lanes")};
    require(description.at("encoders").size() <= model::most_transmitters,
            "it has too many encoders");
    for (const auto& entry : description.at("encoders"))
        link.transmitters.push_back(
            {read_network(entry, most_weights), entry.at("first_column"), entry.at("first_lane")});
    if (is_separate(link.scheme)) {
        const json& entry = description.at("source_code");
        auto& code = link.source_code.emplace_back();
        code.frames = entry.at("frames");
        for (const auto& [name, part] : source_code_parts)
            code.*part = read_network(entry.at(name), most_weights);
    }
    return link;
}

} // namespace

json model::description() const
{
    json encoders = json::array();
    for (const auto& sender : transmitters) {
        encoders.push_back(describe(sender.encoder));
        encoders.back().update(
            {{"first_column", sender.first_column}, {"first_lane", sender.first_lane}});
    }
    json all{{"scheme", name_of(scheme)},
             {"front_end", front_end},
             {"encoders", encoders},
             {"decoder", describe(decoder)},
             {"idle_lanes", idle_lanes},
             {"classes", classes},
             {"radio", radio},
             {"density", density},
             {"snr_db", snr_db},
             {"training", json::parse(training)}};
    for (const auto& code : source_code) {
        all["source_code"]["frames"] = code.frames;
        for (const auto& [name, part] : source_code_parts)
            all["source_code"][name] = describe(code.*part);
    }
    return all;
}

std::uint64_t model::fingerprint() const
{
    std::uint64_t hash = 0;
    for (const auto& name : classes)
        hash = XXH3_64bits_withSeed(name.data(), name.size(), hash);
    for_each_tensor(*this, [&](const std::string&, const auto& tensor) {
        hash = XXH3_64bits_withSeed(tensor.values.data(), tensor.values.size_bytes(), hash);
    });
    return hash;
}

void model::save(const std::filesystem::path& path) const
{
    validate();
    tensor_writer writer;
    for_each_tensor(*this, [&](std::string name, const auto& tensor) {
        writer.add(std::move(name), tensor.shape, tensor.values);
    });
    writer.save(path, model_format, description().dump());
}

model model::parse(std::span<const std::byte> file)
try {
    const tensor_reader reader(file, model_format);
    model link =
        read_description(parse_description(reader.description()), file.size() / sizeof(float));
    link.validate();
    for_each_tensor(link, [&](const std::string& name, const auto& tensor) {
        reader.read(name, tensor.values);
    });
    return link;
} catch (const json::exception& problem) {
    fail("its description is damaged ({})", problem.what());
}

std::filesystem::path model::locate(const std::string& name)
{
    if (name != "demo")
        return name;
    Dl_info library{};
    dladdr(&model_format, &library);
    return std::filesystem::canonical(library.dli_fname).parent_path() / "gr-neurojscc" /
           "demo.safetensors";
}

model model::load(const std::string& name)
{
    const mapped_file file(locate(name));
    try {
        return parse(file.bytes());
    } catch (const error& problem) {
        fail("cannot load the model '{}': {}", name, problem.what());
    }
}

} // namespace gr::neurojscc::link
