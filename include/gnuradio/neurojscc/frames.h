// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/frame_layout.h>

#include <string>

namespace gr::neurojscc {

// `frame` is a model's path, demo, or a JSON frame format.
radio::frame_format frame_format_of(const std::string& frame);

} // namespace gr::neurojscc
