// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/preamble_search.h"

namespace gr::neurojscc::radio {
namespace {

constexpr int chips = frame_layout::preamble_slots;

// A correlation's power must be this many times the energy of the slots that it sums. The ratio is
// at most 2 for a tone and at most n for n lone pulses, so neither gets past.
constexpr float least_coherence = 9;

// Echoes raise that energy too, so the noise is measured on the quieter slots that follow. Noise
// passes this second test once in 1.5 million tries.
constexpr float least_over_noise = 14.5f;
constexpr std::size_t noise_slots = 384;

// Each tree tries eight offsets. At this spacing, their roundings lose 0.5 dB on average.
constexpr double trees_per_cycle = 18;

template <class Planes>
split_samples view(Planes& planes)
{
    return {planes.real.data(), planes.imag.data()};
}

} // namespace

preamble_search::preamble_search(const settings& radio)
    : d_pulse(radio.pulse_taps()), d_sps(radio.sps),
      d_block(static_cast<std::size_t>(block_slots) * d_sps),

      d_power(d_block), d_following(noise_slots)
{
    const double range = 2 * std::min(radio.max_carrier_offset * d_sps, 0.5); // cycles a slot
    const int trees = std::max(1, static_cast<int>(std::ceil(range * trees_per_cycle)));
    for (int tree = 0; tree < trees; ++tree)
        d_trees.push_back(plan(range * ((tree + 0.5) / trees - 0.5), range / trees));

    const std::size_t longest = d_block + std::size_t{chips} * d_sps + 3 * search_multiple;
    d_energy.resize(longest);
    d_input = d_slots = {d_energy, d_energy};
    d_partial.fill({d_slots, d_slots});
    d_filter.match({0, {d_pulse.begin(), d_pulse.end()}}, 1);
}

std::optional<std::int64_t> preamble_search::search(const sample_window& in, std::int64_t time)
{
    filter_pulses(in.at(time));
    std::ranges::fill(d_power, 0.0f);
    for (const auto& tree : d_trees)
        correlate(tree);
    const auto best = strongest_above(d_power, d_energy.data(), least_coherence);
    if (!best)
        return {};
    const auto start = time + static_cast<std::int64_t>(*best);
    return stands_above_what_follows(in, start, d_power[*best]) ? std::optional(start)
                                                                : std::nullopt;
}

void preamble_search::filter_pulses(const sample* in)
{
    const std::size_t count = round_up(d_block + std::size_t{chips - 1} * d_sps, search_multiple);
    split(in, round_up(count + d_sps, search_multiple), view(d_input));
    correlate_taps(view(d_input), d_pulse, count, view(d_slots));
    comb_energy(view(d_slots), d_sps, chips, {d_energy.data(), count});
}

preamble_search::offset_tree preamble_search::plan(double middle, double width)
{
    // For the middle of one of `parts` equal parts of the stretch.
    const auto turn = [=](int stage, int part, int parts) {
        const double offset = middle + width * ((part + 0.5) / parts - 0.5);
        return sample(std::polar(1.0, -2 * std::numbers::pi * offset * (1 << stage)));
    };
    offset_tree tree{{turn(0, 0, 1), turn(1, 0, 1)}, {turn(2, 0, 2), turn(2, 1, 2)}, {}};
    for (int quarter = 0; quarter < 4; ++quarter)
        tree.closing[quarter / 2][quarter % 2] = {
            turn(3, quarter, 4),
            turn(4, quarter, 4),
            {turn(5, 2 * quarter, 8), turn(5, 2 * quarter + 1, 8)}};
    return tree;
}

void preamble_search::correlate(const offset_tree& tree)
{
    join(0, tree.shared[0]);
    join(1, tree.shared[1]);
    for (std::size_t half = 0; half < 2; ++half) {
        join(2, tree.third[half]);
        keep_strongest(view(d_partial[2].first), view(d_partial[2].second), std::size_t{8} * d_sps,
                       tree.closing[half], d_power);
    }
}

// Joins correlations of 2^stage chips into ones twice as long.
void preamble_search::join(int stage, sample turn)
{
    const std::size_t slots = std::size_t{1} << stage;
    const auto early = view(stage ? d_partial[stage - 1].first : d_slots);
    const auto late = view(stage ? d_partial[stage - 1].second : d_slots) + slots * d_sps;
    const std::size_t count = round_up(d_block + (chips - 2 * slots) * d_sps, search_multiple);
    butterfly(early, late, turn, count, view(d_partial[stage].first),
              view(d_partial[stage].second));
}

bool preamble_search::stands_above_what_follows(const sample_window& in,
                                                std::int64_t start,
                                                float power)
{
    d_filter.apply(in, start + std::int64_t{frame_layout::header_slot} * d_sps, d_sps, {},
                   d_following);
    return power * noise_slots > least_over_noise * chips * inner(d_following, d_following).real();
}

} // namespace gr::neurojscc::radio
