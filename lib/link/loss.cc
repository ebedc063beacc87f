// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/loss.h"

#include <gnuradio/neurojscc/link/decision.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gr::neurojscc::link {

double classification_loss(std::span<const float> outputs,
                           std::size_t classes,
                           int label,
                           double lateness_price,
                           std::span<float> gradient)
{
    const std::size_t steps = outputs.size() / classes;

    std::vector<double> counts(classes), odds(classes);
    std::ranges::fill(gradient, 0.0f);
    double loss = 0;
    for (std::size_t t = 0; t < steps; ++t) {
        for (std::size_t k = 0; k < classes; ++k)
            counts[k] += outputs[t * classes + k];
        const double weight = lateness_price / static_cast<double>(steps) + (t + 1 == steps);
        if (weight == 0)
            continue;
        const double scale = logit_scale / static_cast<double>(t + 1);
        std::ranges::transform(counts, odds.begin(),
                               [&](double count) { return std::exp(scale * count); });
        const double total = std::accumulate(odds.begin(), odds.end(), 0.0);
        loss -= weight * std::log(odds[label] / total);
        for (int k = 0; k < std::ssize(odds); ++k)
            gradient[t * classes + k] =
                static_cast<float>(weight * scale * (odds[k] / total - (k == label)));
    }
    // An output counts in its own step's loss and in every later one's.
    for (std::size_t i = gradient.size() - classes; i-- > 0;)
        gradient[i] += gradient[i + classes];
    return loss;
}

} // namespace gr::neurojscc::link
