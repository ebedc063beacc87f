// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/frames.h>

namespace gr::neurojscc {

radio::frame_format frame_format_of(const std::string& frame)
{
    return radio::frame_format::parse(frame);
}

} // namespace gr::neurojscc
