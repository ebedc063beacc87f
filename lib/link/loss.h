// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <span>

namespace gr::neurojscc::link {

// The cross-entropy of a softmax over the outputs' firing rates, [steps, classes]. Lateness adds,
// at its price, the mean of the same loss over every shorter start of the example. Writes the
// gradient by the outputs.
double classification_loss(std::span<const float> outputs,
                           std::size_t classes,
                           int label,
                           double lateness_price,
                           std::span<float> gradient);

} // namespace gr::neurojscc::link
