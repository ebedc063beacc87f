// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/learn/optimiser.h>

#include "learn/elementwise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace gr::neurojscc::learn {
namespace {
constexpr std::size_t slice_size = 1 << 15;
constexpr double mean_decay = 0.9, square_decay = 0.995;
constexpr double longest_gradient = 1;
} // namespace

snn::network& optimiser::add(snn::network& net)
{
    snn::network zeros = net;
    for (const auto& tensor : zeros.tensors())
        std::ranges::fill(tensor.values, 0.0f);
    auto& own = d_members.emplace_back(member{&net, zeros, zeros, zeros});

    const auto values = net.tensors(), gradients = own.gradients.tensors();
    const auto means = own.means.tensors(), squares = own.squares.tensors();
    for (std::size_t i = 0; i < values.size(); ++i) {
        const auto all = values[i].values;
        const bool is_weights = values[i].shape.size() > 1;
        const double scale =
            is_weights
                ? std::max(1e-3, std::sqrt(sum_of_squares(all) / static_cast<double>(all.size())))
                : 0.5;
        for (std::size_t at = 0; at < all.size(); at += slice_size)
            d_slices.push_back({all.subspan(at, std::min(slice_size, all.size() - at)),
                                &gradients[i].values[at], &means[i].values[at],
                                &squares[i].values[at], scale, is_weights});
    }
    return own.gradients;
}

void optimiser::step(thread_pool& pool, std::uint64_t update, double rate, double weight_decay)
{
    std::vector<double> squares(d_slices.size());
    pool.run(d_slices.size(), [&](std::size_t i, std::size_t) {
        const auto& own = d_slices[i];
        squares[i] = own.scale * own.scale * sum_of_squares({own.gradients, own.values.size()});
    });
    const double length = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
    require(std::isfinite(length), "training diverged at update {}; lower the learning rate",
            update);

    const auto count = static_cast<double>(update + 1);
    const double corrected =
        rate * std::sqrt(1 - std::pow(square_decay, count)) / (1 - std::pow(mean_decay, count));

    pool.run(d_slices.size(), [&](std::size_t i, std::size_t) {
        const auto& own = d_slices[i];
        apply_adam({static_cast<float>(longest_gradient / std::max(length, longest_gradient)),
                    mean_decay, square_decay, static_cast<float>(corrected * own.scale),
                    static_cast<float>(1 - (own.decays ? rate * weight_decay : 0))},
                   own.values, own.gradients, own.means, own.squares);
    });
}

std::vector<std::span<float>> optimiser::state()
{
    std::vector<std::span<float>> all;
    for (auto& own : d_members)
        for (auto* net : {own.net, &own.means, &own.squares})
            for (const auto& tensor : net->tensors())
                all.push_back(tensor.values);
    return all;
}

double one_cycle(double progress)
{
    constexpr double rise = 0.1;
    return progress < rise
               ? 0.04 + 0.96 * progress / rise
               : 0.5 + 0.5 * std::cos(std::numbers::pi * (progress - rise) / (1 - rise));
}

} // namespace gr::neurojscc::learn
