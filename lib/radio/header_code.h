// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/frame_layout.h>

#include <array>
#include <optional>

namespace gr::neurojscc::radio {

using header_values = std::array<float, frame_layout::header_chips>;

// +1 or -1, from the sequence of x^9 + x^5 + 1.
float scrambler_sign(std::size_t index);

// The fields and their CRC, convolutionally coded and scrambled, as +1 and -1.
header_values encode_header(const frame_header& fields);

struct header_decoding {
    std::optional<frame_header> fields; // if the CRC holds
    float correlation = 0;              // of the soft values with the likeliest code word
};

header_decoding decode_header(const header_values& soft);

} // namespace gr::neurojscc::radio
