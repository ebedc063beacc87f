// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The choices that come from the paper: its link, its learning rule and its baselines.

#include "link/presets.h"

namespace gr::neurojscc::link {

// The paper's topology and filters, with as many lanes as inputs.
void make_paper(preset& chosen, scheme kind, const events::front_end& front);

// Suits a preset to the scheme and the rule among the user's options.
void suit_scheme_and_rule(preset& chosen,
                          const nlohmann::json& given,
                          scheme kind,
                          const events::front_end& front,
                          std::size_t examples);

// The paper's 26 by 26 inputs with no polarity, where `binning` leaves the choice open.
void apply_paper_binning(events::front_end_options& binning, events::sensor_size sensor);

} // namespace gr::neurojscc::link
