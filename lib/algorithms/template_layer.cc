// SPDX-License-Identifier: GPL-3.0-or-later
#include "template_layer.h"

#include "template_kernels.h"

#include <gnuradio/neurojscc/core/error.h>

#include <array>

namespace gr::neurojscc::algorithms {
namespace {

constexpr std::array term_names{"templates", "templates.rest1", "templates.rest2"};

} // namespace

std::vector<double> as_doubles(items values)
{
    std::vector<double> converted(values.size);
    to_doubles(values, converted.data());
    return converted;
}

simulator::layer& load_similarity(simulator& simulated,
                                  const template_bank& bank,
                                  std::span<const double> query,
                                  double resolution)
{
    auto& layer = simulated.load("templates", bank.size());
    for (std::size_t i = 0; i < bank.size(); ++i)
        layer.neurons[i].potential = -bank.squared_distance(i, query) / resolution;
    return layer;
}

template <class T>
void first_spikes::take(std::size_t wanted, std::size_t first, std::span<const T> distances)
{
    if (first == 0) {
        d_heap.clear();
        d_heap.reserve(wanted);
    }
    // A first guess at who is out of the race spares the heap most of its changes.
    T bound = d_heap.size() == wanted ? static_cast<T>(d_heap.front().first)
                                      : bound_above(distances, wanted);
    for (std::size_t i = 0; (i += first_below(distances.subspan(i), bound)) < distances.size();
         ++i) {
        if (d_heap.size() == wanted) {
            std::ranges::pop_heap(d_heap);
            d_heap.pop_back();
        }
        d_heap.emplace_back(distances[i], static_cast<std::int32_t>(first + i));
        std::ranges::push_heap(d_heap);
        if (d_heap.size() == wanted)
            bound = static_cast<T>(d_heap.front().first);
    }
}

template void first_spikes::take(std::size_t, std::size_t, std::span<const double>);
template void first_spikes::take(std::size_t, std::size_t, std::span<const float>);

std::span<const first_spikes::entry> first_spikes::finish()
{
    std::ranges::sort_heap(d_heap);
    return d_heap;
}

template_tensors::template_tensors(std::vector<double> weights,
                                   std::size_t features,
                                   tensor_writer& writer)
{
    for (const char* name : term_names) {
        const auto& term = d_terms.emplace_back(weights.begin(), weights.end());
        writer.add(name, {weights.size() / features, features}, term);
        std::ranges::transform(weights, term, weights.begin(), std::minus{});
        if (std::ranges::none_of(weights, [](double rest) { return rest != 0; }))
            break;
    }
}

std::vector<double>
template_tensors::read(const tensor_reader& reader, std::size_t count, std::size_t terms)
{
    require(terms >= 1 && terms <= term_names.size(), "the templates have {} terms", terms);
    std::vector<double> weights;
    for (std::size_t i = 0; i < terms; ++i) {
        const auto term = reader.values(term_names[i], count);
        weights.resize(count);
        std::ranges::transform(weights, term, weights.begin(), std::plus{});
    }
    return weights;
}

} // namespace gr::neurojscc::algorithms
