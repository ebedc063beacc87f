// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/baselines/source_code.h>
#include <gnuradio/neurojscc/events/front_end.h>
#include <gnuradio/neurojscc/radio/slot_channel.h>
#include <gnuradio/neurojscc/snn/network.h>

#include <filesystem>

namespace gr::neurojscc::link {

enum class scheme {
    jscc,     // spiking encoders and a decoder, trained together
    uncoded,  // the sensor's spikes go on air as they are
    ideal,    // they reach the decoder with no channel at all
    sscc_ann, // separate source and channel codes, and a conventional classifier
    sscc_snn, // the same with a spiking one
};

constexpr bool is_separate(scheme kind)
{
    return kind == scheme::sscc_ann || kind == scheme::sscc_snn;
}

scheme parse_scheme(std::string_view name);
std::string_view name_of(scheme kind);

struct transmitter {
    snn::network encoder;
    // It sees encoder.input.width columns of the scene from this one on. In a scene that is a plain
    // list, the inputs are the columns.
    std::size_t first_column = 0;
    std::size_t first_lane = 0; // among the busy ones

    // Its part of [steps, scene], as [steps, encoder inputs]; copied to `store` unless it is all.
    std::span<const std::uint8_t> crop(const grid& scene,
                                       std::span<const std::uint8_t> whole,
                                       std::vector<std::uint8_t>& store) const;
};

// All that is needed to use a link. docs/model-format.md describes its file.
struct model {
    static constexpr std::size_t most_lanes = 1 << 16;
    static constexpr std::size_t most_classes = 1 << 12;
    static constexpr std::size_t most_transmitters = 16;

    link::scheme scheme = scheme::jscc;
    events::front_end front_end;
    std::vector<transmitter> transmitters; // none if nothing encodes
    snn::network decoder;
    std::vector<std::string> classes;
    radio::settings radio;
    double density = 0;          // pulses a slot, on the training set
    double snr_db = -8;          // that it was trained for; the middle of a range
    std::string training = "{}"; // how it was trained, as a JSON object
    std::vector<baselines::source_code> source_code{}; // one, if the scheme is separate

    // Lanes that carry nothing. The networks know only the busy ones, which are spaced out evenly
    // so that echoes fall between them.
    std::size_t idle_lanes = 0;

    // `name` is a path, or "demo" for the installed model.
    static model load(const std::string& name);
    static std::filesystem::path locate(const std::string& name);
    static model parse(std::span<const std::byte> file);
    // Atomically.
    void save(const std::filesystem::path& path) const;

    std::size_t inputs() const { return front_end.shape().size(); }
    std::size_t busy_lanes() const { return decoder.input.size(); }
    std::size_t lanes() const { return busy_lanes() + idle_lanes; }
    std::size_t lane_stride() const { return lanes() / busy_lanes(); }
    // In which lane a transmitter's output neuron sends.
    std::size_t lane_of(const transmitter& sender, std::size_t neuron) const
    {
        return (sender.first_lane + neuron) * lane_stride();
    }
    // The busy lanes of [steps, lanes], copied to `store` if there are others.
    template <class Value>
    std::span<const Value> heard(std::span<const Value> received, std::vector<Value>& store) const
    {
        if (idle_lanes == 0)
            return received;
        const std::size_t all = lanes(), busy = busy_lanes(), stride = lane_stride();
        store.resize(received.size() / all * busy);
        Value* out = store.data();
        for (std::size_t step = 0; step + all <= received.size(); step += all)
            for (std::size_t lane = 0; lane < busy; ++lane)
                *out++ = received[step + lane * stride];
        return store;
    }
    std::size_t steps() const { return front_end.steps; }
    // The noise at which its pulses have this SNR.
    double sigma(double at_snr_db) const;
    radio::slot_channel::config channel_config(const radio::channel_spec& channel) const;

    // Everything but the parameters.
    nlohmann::json description() const;
    // A hash of the networks and class names: equal for both ends of one link.
    std::uint64_t fingerprint() const;
    void validate() const;
    // Refuses a scheme that cannot go step by step.
    void require_streaming() const;
};

// SNR is density / sigma^2. Refuses an SNR that is NaN or beyond 200 dB either way.
double noise_sigma(double density, double snr_db);

} // namespace gr::neurojscc::link
