// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/snn/network.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gr::neurojscc::snn {
namespace {

template <class Value, class Network>
std::vector<named_tensor<Value>> tensors_of(Network& net)
{
    std::vector<named_tensor<Value>> all;
    for (auto& group : net.populations) {
        for (std::size_t i = 0; i < group.projections.size(); ++i) {
            auto& link = group.projections[i];
            all.push_back({fmt::format("{}.weights{}", group.name, i),
                           {group.filters.size(), link.rows, link.columns},
                           link.weights});
        }
        all.push_back({group.name + ".bias", {group.bias.size()}, group.bias});
        all.push_back({group.name + ".feedback", {group.feedback.size()}, group.feedback});
    }
    return all;
}

} // namespace

std::vector<std::size_t> network::update_order() const
{
    std::vector<std::size_t> order;
    std::vector<bool> placed(populations.size());
    const auto is_ready = [&](const projection& link) {
        return link.delay > 0 || link.source == projection::input || placed[link.source];
    };
    while (order.size() < populations.size()) {
        std::size_t next = 0;
        while (next < populations.size() &&
               (placed[next] || !std::ranges::all_of(populations[next].projections, is_ready)))
            ++next;
        require(next < populations.size(),
                "projections of delay 0 form a cycle; give one of them delay = 1");
        placed[next] = true;
        order.push_back(next);
    }
    return order;
}

std::vector<named_tensor<float>> network::tensors() { return tensors_of<float>(*this); }

std::vector<named_tensor<const float>> network::tensors() const
{
    return tensors_of<const float>(*this);
}

std::size_t network::parameter_count() const
{
    std::size_t count = 0;
    for (const auto& tensor : tensors())
        count += tensor.values.size();
    return count;
}

std::vector<double> network::fan_out() const
{
    std::vector<double> reached(populations.size());
    for (const auto& group : populations)
        for (const auto& link : group.projections)
            if (link.source != projection::input) {
                const std::size_t uses = link.window ? group.shape.pixels() : 1; // of each weight
                reached[link.source] += static_cast<double>(link.weights.size() * uses) /
                                        static_cast<double>(shape_of(link.source).size());
            }
    return reached;
}

std::vector<filter> exponential_filters(std::span<const double> decays, std::size_t taps)
{
    std::vector<filter> filters;
    for (const double decay : decays) {
        require_between("a filter's decay", decay, 1e-3, 1e9);
        auto& added = filters.emplace_back(taps);
        for (std::size_t lag = 0; lag < taps; ++lag)
            added[lag] = static_cast<float>(std::exp(-static_cast<double>(lag) / decay));
    }
    return filters;
}

std::vector<filter> raised_cosine_filters(std::size_t count, std::size_t taps)
{
    using std::numbers::pi;
    std::vector<filter> filters(count, filter(taps));
    for (std::size_t k = 0; k < count; ++k)
        for (std::size_t lag = 0; lag < taps; ++lag) {
            const double phase = 1.5 * pi * std::log(lag + 1.0) - static_cast<double>(k) * pi / 2;
            filters[k][lag] = static_cast<float>(0.5 + 0.5 * std::cos(std::clamp(phase, -pi, pi)));
        }
    return filters;
}

} // namespace gr::neurojscc::snn
