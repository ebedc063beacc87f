// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/events/dataset.h>

namespace gr::neurojscc::events {

// MNIST-DVS as it is distributed: files such as mnist_7_scale04_0001.aedat, in any folders. Of
// several scales the smallest is taken, and numbers above 900 are the test part. Returns nothing if
// the folder holds any other recording, or none.
std::optional<dataset> open_mnist_dvs(const std::string& folder, const read_options& options);

} // namespace gr::neurojscc::events
