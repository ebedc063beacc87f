// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/learner.h>

#include "link/gradient_learner.h"
#include "link/online_learner.h"
#include "link/separate.h"

namespace gr::neurojscc::link {

std::unique_ptr<learner> make_learner(model start, const recipe& chosen)
{
    if (is_separate(chosen.scheme))
        return make_separate_learner(std::move(start), chosen);
    if (chosen.rule == "online")
        return make_online_learner(std::move(start), chosen);
    require(chosen.rule == "gradient", "there is no learning rule called '{}'", chosen.rule);
    return std::make_unique<gradient_learner>(std::move(start), chosen);
}

} // namespace gr::neurojscc::link
