// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/link/learner.h>

namespace gr::neurojscc::link {

// The paper's Algorithm 1. It takes a batch's examples one after another, on one thread.
std::unique_ptr<learner> make_online_learner(model start, const recipe& chosen);

} // namespace gr::neurojscc::link
