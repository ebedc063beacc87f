// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/frames.h>

#include <gnuradio/neurojscc/link/model.h>

namespace gr::neurojscc {

radio::frame_format frame_format_of(const std::string& frame)
{
    if (frame.starts_with('{'))
        return radio::frame_format::parse(frame);
    const auto model = link::model::load(frame);
    return {model.radio,
            model.lanes(),
            model.steps(),
            model.density,
            model.sigma(model.snr_db),
            static_cast<std::uint16_t>(model.fingerprint())};
}

} // namespace gr::neurojscc
