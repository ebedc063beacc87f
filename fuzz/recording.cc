// SPDX-License-Identifier: GPL-3.0-or-later
// Every file reader, and the binning of what it gives. FUZZ_NAME is the file's name, whose
// extension picks the format.
#include "events/arrays.h"

#include <gnuradio/neurojscc/events/dataset.h>
#include <gnuradio/neurojscc/events/summary.h>

#include <cstdlib>

using namespace gr::neurojscc;
using namespace gr::neurojscc::events;

namespace {

void check_events(event_reader& reader)
{
    const auto bounds = bounds_of(reader.sensor);
    for (const event& e : read_all(reader))
        if (e.x < 0 || e.y < 0 || !bounds.holds(e) || (e.p != 0 && e.p != 1))
            std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    static const std::string name = std::getenv("FUZZ_NAME") ? std::getenv("FUZZ_NAME") : "a.csv";
    read_options options;
    options.warn = [](const std::string& /*warning*/) {};
    const auto open = [&] {
        return open_recording(name, std::as_bytes(std::span(data, size)), options);
    };
    try {
        if (name.ends_with(".npz"))
            if (const npz_archive archive(name, {data, size}); is_spike_set(archive))
                read_spike_set(archive);
        const auto input = open();
        if (const auto* signal = std::get_if<sampled_signal>(&input.content)) {
            front_end{delta_coding{std::vector(signal->channels, 0.1f), 4, 2, 1}, 4}.bin(input,
                                                                                         options);
        } else if (input.content.index() == 0) {
            check_events(input.events());
            front_end{event_binning{.denoise_us = 50, .pool = 8, .events_per_spike = 2}, 4}.bin(
                open(), options);
        }
    } catch (const error&) { // NOLINT(bugprone-empty-catch): refusing is the right answer
    }
    return 0;
}
