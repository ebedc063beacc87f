// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/model.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace gr::neurojscc::link {
namespace {
constexpr std::array<std::string_view, 5> scheme_names{"jscc", "uncoded", "ideal", "sscc-ann",
                                                       "sscc-snn"};

std::size_t columns_of(const grid& shape, const grid& scene)
{
    return scene.pixels() == 1 ? shape.channels : shape.width;
}
} // namespace

scheme parse_scheme(std::string_view name)
{
    const auto found = std::ranges::find(scheme_names, name);
    require(found != scheme_names.end(), "there is no scheme called '{}'", name);
    return static_cast<scheme>(found - scheme_names.begin());
}

std::string_view name_of(scheme kind) { return scheme_names.at(static_cast<std::size_t>(kind)); }

std::span<const std::uint8_t> transmitter::crop(const grid& scene,
                                                std::span<const std::uint8_t> whole,
                                                std::vector<std::uint8_t>& store) const
{
    const std::size_t all = columns_of(scene, scene), own = columns_of(encoder.input, scene);
    if (own == all)
        return whole;
    store.resize(whole.size() / all * own);
    for (std::size_t row = 0; row < whole.size() / all; ++row)
        std::copy_n(&whole[row * all + first_column], own, &store[row * own]);
    return store;
}

double noise_sigma(double density, double snr_db)
{
    require_between("the SNR in dB", snr_db, -200, 200);
    return std::sqrt(density / std::pow(10.0, snr_db / 10));
}

double model::sigma(double at_snr_db) const
{
    return noise_sigma(scheme == scheme::ideal ? 0 : density, at_snr_db);
}

radio::slot_channel::config model::channel_config(const radio::channel_spec& channel) const
{
    radio::slot_channel::config setup{.lanes = lanes(), .radio = radio};
    if (scheme != scheme::ideal)
        setup.channel = channel;
    for (const auto& sender : transmitters) {
        const std::size_t first = lane_of(sender, 0), outputs = sender.encoder.outputs();
        const bool is_last =
            sender.first_lane + outputs == busy_lanes(); // takes any lanes left over
        setup.transmitters.push_back({first, is_last ? lanes() - first : outputs * lane_stride()});
    }
    return setup;
}

void model::validate() const
{
    front_end.validate();
    radio.validate();
    require(idle_lanes < most_lanes, "{} idle lanes are over the limit of {}", idle_lanes,
            most_lanes);
    radio.slots_per_step(lanes());
    require_between("the number of classes", static_cast<double>(classes.size()), 2, most_classes);
    require(std::set(classes.begin(), classes.end()).size() == classes.size(),
            "two classes have the same name");
    require(std::ranges::find(classes, "unsure") == classes.end(),
            "no class may be called 'unsure', which is how a receiver declines to answer");
    require(decoder.outputs() == classes.size(), "the decoder has {} outputs for {} classes",
            decoder.outputs(), classes.size());
    require_between("the density", density, 0, most_transmitters);
    sigma(snr_db);
    require(transmitters.empty() == (scheme != scheme::jscc) &&
                (scheme == scheme::jscc || (lanes() == inputs() && idle_lanes == 0)),
            "the encoders do not fit the scheme {}", name_of(scheme));

    const grid scene = front_end.shape();
    for (const auto& [encoder, first_column, first_lane] : transmitters) {
        const std::size_t all = columns_of(scene, scene), own = columns_of(encoder.input, scene);
        require(own <= all && first_column <= all - own &&
                    encoder.input.size() == scene.size() / all * own,
                "an encoder's inputs do not fit the sensor");
        require(first_lane <= busy_lanes() && encoder.outputs() <= busy_lanes() - first_lane,
                "an encoder's {} outputs do not fit the decoder's {} inputs", encoder.outputs(),
                busy_lanes());
        require(encoder.populations.back().kind == snn::activation::spiking,
                "an encoder's output must be spiking");
    }
    require(scheme == scheme::sscc_ann ||
                decoder.populations.back().kind == snn::activation::spiking,
            "the decoder's output must be spiking");
    require(source_code.size() == (is_separate(scheme) ? 1 : 0),
            "the source code does not fit the scheme {}", name_of(scheme));
    for (const auto& code : source_code)
        code.validate(scene, steps());
}

void model::require_streaming() const
{
    require(!is_separate(scheme),
            "the scheme {} codes whole frames, not steps, so only eval and sweep can run it",
            name_of(scheme));
}

} // namespace gr::neurojscc::link
