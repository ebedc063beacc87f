// SPDX-License-Identifier: GPL-3.0-or-later
// A network's graph as JSON, in both directions. Users write it, and model files store it.
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/snn/network.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace gr::neurojscc::snn {
namespace {
using nlohmann::json;

constexpr std::array<std::string_view, 4> activation_names{"spiking", "sigmoid", "rectified",
                                                           "linear"};
constexpr std::size_t default_taps = 10;

void allow_only(const json& table, std::initializer_list<std::string_view> keys)
{
    require(table.is_object(), "expected a table, not {}", table.type_name());
    for (const auto& item : table.items())
        require(std::ranges::find(keys, item.key()) != keys.end(), "'{}' is not a known key",
                item.key());
}

std::size_t
whole(const json& table, const char* key, std::size_t fallback, std::size_t least, std::size_t most)
{
    const json value = table.value(key, json(fallback));
    require(value.is_number_integer(), "{} must be a whole number", key);
    require_between(key, value, static_cast<double>(least), static_cast<double>(most));
    return value;
}

void check_taps(const filter& taps)
{
    require(taps.size() <= limits::filter_taps, "a filter may have at most {} taps",
            limits::filter_taps);
    for (const float tap : taps)
        require_between("a filter's tap", tap, -1e6, 1e6);
}

std::vector<filter> read_filters(const json& entry)
{
    require(entry.count("filters") + entry.count("decays") + entry.count("cosines") <= 1,
            "give only one of filters, decays and cosines");
    const auto taps = whole(entry, "taps", default_taps, 1, limits::filter_taps);
    auto filters = entry.contains("filters") ? entry["filters"].get<std::vector<filter>>()
                   : entry.contains("cosines")
                       ? raised_cosine_filters(whole(entry, "cosines", 1, 1, limits::filters), taps)
                       : exponential_filters(entry.value("decays", std::vector{2.0}), taps);
    require_between("the number of filters", static_cast<double>(filters.size()), 1,
                    limits::filters);
    for (const auto& each : filters) {
        require(!each.empty() && each.size() == filters[0].size(),
                "filters must be of one length, at least 1");
        check_taps(each);
    }
    return filters;
}

projection read_projection(const json& entry, const std::vector<std::string>& names, int target)
{
    allow_only(entry, {"source", "delay", "kernel", "stride", "padding"});
    projection link;
    link.source = target - 1;
    if (entry.contains("source")) {
        const std::string source = entry["source"];
        const auto found = std::ranges::find(names, source);
        require(found != names.end() || source == "input", "no population is called '{}'", source);
        link.source =
            source == "input" ? projection::input : static_cast<int>(found - names.begin());
    }
    link.delay = whole(entry, "delay", link.source >= target, 0, 1);
    if (entry.contains("kernel")) {
        const auto kernel = whole(entry, "kernel", 1, 1, limits::kernel);
        link.window = {kernel, whole(entry, "stride", 1, 1, limits::kernel),
                       whole(entry, "padding", kernel / 2, 0, kernel - 1)};
    }
    require(link.window || entry.count("stride") + entry.count("padding") == 0,
            "stride and padding need a kernel");
    return link;
}

grid convolved(const grid& source, const convolution& window, std::size_t channels)
{
    const auto side = [&](std::size_t length) {
        require(length + 2 * window.padding >= window.kernel,
                "a kernel of {} does not fit {} pixels", window.kernel, length);
        return (length + 2 * window.padding - window.kernel) / window.stride + 1;
    };
    return {channels, side(source.height), side(source.width)};
}

population read_population(const json& entry,
                           const std::vector<std::string>& names,
                           const network& earlier,
                           std::size_t outputs)
{
    allow_only(entry, {"name", "neurons", "activation", "filters", "decays", "cosines", "taps",
                       "feedback", "from"});
    const auto index = earlier.populations.size();
    const bool is_output = index + 1 == names.size();
    population group;
    group.name = names[index];
    require(is_output || entry.contains("neurons"), "the key 'neurons' is missing");
    group.shape = {whole(entry, "neurons", outputs, 1, limits::neurons), 1, 1};

    const auto kind = std::ranges::find(activation_names, entry.value("activation", "spiking"));
    require(kind != activation_names.end(),
            "activation must be spiking, sigmoid, rectified or linear");
    group.kind = static_cast<activation>(kind - activation_names.begin());
    group.filters = read_filters(entry);
    group.feedback_filter = entry.value("feedback", filter());
    check_taps(group.feedback_filter);

    const auto sources = entry.value("from", json::array({json::object()}));
    require(sources.is_array() && sources.size() <= limits::populations,
            "'from' must be a list of at most {} projections", limits::populations);
    for (const auto& source : sources) {
        const auto& link =
            group.projections.emplace_back(read_projection(source, names, static_cast<int>(index)));
        if (link.window && link.source < static_cast<int>(index))
            group.shape =
                convolved(earlier.shape_of(link.source), *link.window, group.shape.channels);
    }
    return group;
}

// Sets the sizes of a population's weights and returns their number, allocating nothing.
std::size_t size_projections(population& group, const network& net)
{
    require(group.size() <= limits::neurons, "{} neurons are over the limit of {}", group.size(),
            limits::neurons);
    const auto history = std::max(group.filters[0].size(), group.feedback_filter.size());
    require(group.size() * history <= limits::state,
            "neurons times filter taps are over the limit of {}", limits::state);
    std::size_t weights = 0;
    for (auto& link : group.projections) {
        const grid& source = net.shape_of(link.source);
        link.rows = source.size();
        link.columns = group.size();
        if (link.window) {
            const auto area = link.window->kernel * link.window->kernel;
            require(convolved(source, *link.window, group.shape.channels) == group.shape,
                    "its convolutions give different sizes");
            require(source.size() * area <= limits::state,
                    "source neurons times the kernel's area are over the limit of {}",
                    limits::state);
            link.rows = area * source.channels;
            link.columns = group.shape.channels;
        }
        weights += group.filters.size() * link.rows * link.columns;
    }
    return weights;
}

template <class Action>
void naming_population(const std::string& name, const Action& action)
{
    try {
        action();
    } catch (const json::exception& problem) {
        fail("population '{}' has a value of the wrong type ({})", name, problem.what());
    } catch (const error& problem) {
        fail("population '{}': {}", name, problem.what());
    }
}

std::vector<std::string> read_names(const json& description)
{
    require(description.is_array() && !description.empty() &&
                description.size() <= limits::populations,
            "a network is a list of 1 to {} populations", limits::populations);
    std::vector<std::string> names;
    for (const auto& entry : description) {
        require(entry.is_object() && entry.value("name", json("")).is_string(),
                "each population is a table, and its name is text");
        auto name = entry.value("name", fmt::format("layer{}", names.size() + 1));
        require(name != "input" && std::ranges::find(names, name) == names.end(),
                "the population name '{}' is already in use", name);
        names.push_back(std::move(name));
    }
    return names;
}

} // namespace

network network::from_description(const json& description,
                                  grid input,
                                  std::size_t outputs,
                                  std::size_t most_weights)
{
    for (const auto extent : {input.channels, input.height, input.width, input.size()})
        require_between("the number of inputs", static_cast<double>(extent), 1, limits::neurons);
    const auto names = read_names(description);
    network net{input, {}};
    for (std::size_t i = 0; i < names.size(); ++i)
        naming_population(names[i], [&] {
            net.populations.push_back(read_population(description[i], names, net, outputs));
        });

    std::size_t weights = 0;
    for (auto& group : net.populations)
        naming_population(group.name, [&] { weights += size_projections(group, net); });
    most_weights = std::min(most_weights, limits::weights);
    require(weights <= most_weights, "{} weights are over the limit of {}", weights, most_weights);
    net.update_order();

    for (auto& group : net.populations) {
        group.bias.resize(group.size());
        group.feedback.resize(group.feedback_filter.empty() ? 0 : group.size());
        for (auto& link : group.projections)
            link.weights.resize(group.filters.size() * link.rows * link.columns);
    }
    return net;
}

json network::description() const
{
    json entries = json::array();
    for (const auto& group : populations) {
        json sources = json::array();
        for (const auto& link : group.projections) {
            json source{{"source", link.source == projection::input
                                       ? "input"
                                       : populations[link.source].name},
                        {"delay", link.delay}};
            if (link.window)
                source.update({{"kernel", link.window->kernel},
                               {"stride", link.window->stride},
                               {"padding", link.window->padding}});
            sources.push_back(source);
        }
        entries.push_back({{"name", group.name},
                           {"neurons", group.shape.channels},
                           {"activation", activation_names[static_cast<std::size_t>(group.kind)]},
                           {"filters", group.filters},
                           {"feedback", group.feedback_filter},
                           {"from", sources}});
    }
    return entries;
}

} // namespace gr::neurojscc::snn
