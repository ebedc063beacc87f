// SPDX-License-Identifier: GPL-3.0-or-later
// Live packets, and the trigger that watches them. Each packet follows a byte that gives its
// length.
#include "events/udp_stream.h"

#include <cstdlib>

using namespace gr::neurojscc::events;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    packet_decoder decoder;
    std::vector<event> events;
    for (byte_span rest(data, size); !rest.empty();) {
        const auto packet = rest.subspan(1, std::min<std::size_t>(rest[0], rest.size() - 1));
        const auto before = events.size();
        if (!decoder.decode(packet, rest[0], events) && events.size() != before)
            std::abort();
        rest = rest.subspan(1 + packet.size());
    }
    for (std::size_t i = 1; i < events.size(); ++i)
        if (events[i].t < events[i - 1].t - 1000)
            std::abort();
    activity_trigger trigger(1000, 3);
    for (std::span unread(events); !unread.empty();)
        trigger.watch(unread);
    return 0;
}
