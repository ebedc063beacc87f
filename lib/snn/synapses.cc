// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/synapses.h>

namespace gr::neurojscc::snn {
namespace {

void link_pixel(std::vector<wiring::link>& links,
                const convolution& window,
                const grid& source,
                const grid& target,
                std::size_t pixel,
                std::size_t channel)
{
    // The target's coordinate that sees `position` through `tap`; out of range if none does.
    const auto seen_from = [&](std::size_t position, std::size_t tap) {
        const std::size_t shifted = position + window.padding - tap;
        return tap <= position + window.padding && shifted % window.stride == 0
                   ? shifted / window.stride
                   : SIZE_MAX;
    };
    for (std::size_t tap = 0; tap < window.kernel * window.kernel; ++tap) {
        const auto y = seen_from(pixel / source.width, tap / window.kernel);
        const auto x = seen_from(pixel % source.width, tap % window.kernel);
        if (y < target.height && x < target.width)
            links.push_back({static_cast<std::uint32_t>(tap * source.channels + channel),
                             static_cast<std::uint32_t>((y * target.width + x) * target.channels)});
    }
}

} // namespace

wiring::wiring(const network& net, const population& target, const projection& synapses)
    : columns(synapses.columns), first_link{0}
{
    const grid& source = net.shape_of(synapses.source);
    if (!synapses.window) {
        group_size = source.size();
        links.push_back({0, 0});
        first_link.push_back(1);
        return;
    }
    // An input pixel's channels are not neighbours, so each is a group of its own.
    group_size = synapses.source == projection::input ? 1 : source.channels;
    for (std::size_t group = 0; group < source.size() / group_size; ++group) {
        link_pixel(links, *synapses.window, source, target.shape, group % source.pixels(),
                   group / source.pixels());
        first_link.push_back(static_cast<std::uint32_t>(links.size()));
    }
}

std::uint64_t wiring::reach(activity spikes) const
{
    if (first_link.size() == 2)
        return spikes.indices.size() * links.size() * columns;
    // A multiplication in place of the division, exact for indices below 2^20.
    const std::uint64_t inverse = (std::uint64_t{1} << 40) / group_size + 1;
    std::uint64_t reached = 0;
    for (const auto index : spikes.indices) {
        const auto group = index * inverse >> 40;
        reached += first_link[group + 1] - first_link[group];
    }
    return reached * columns;
}

} // namespace gr::neurojscc::snn
