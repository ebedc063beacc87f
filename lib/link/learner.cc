// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/learner.h>

#include "link/gradient_learner.h"

namespace gr::neurojscc::link {

std::unique_ptr<learner> make_learner(model start, const recipe& chosen)
{
    require(chosen.rule == "gradient", "there is no learning rule called '{}'", chosen.rule);
    return std::make_unique<gradient_learner>(std::move(start), chosen);
}

} // namespace gr::neurojscc::link
