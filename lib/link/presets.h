// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/link/recipe.h>

#include <nlohmann/json.hpp>

#include <functional>

namespace gr::neurojscc::link {

struct preset {
    nlohmann::json options; // every option; null where it follows from others
    learn::augmentation augment;
    std::function<nlohmann::json(std::size_t lanes)> decoder_for;
    std::size_t most_busy_lanes = 128; // however high the SNR, unless the user says
};

// A preset's choices for this input and this many training examples.
preset find_preset(std::string_view name,
                   scheme kind,
                   const events::front_end& front,
                   std::size_t examples);

} // namespace gr::neurojscc::link
