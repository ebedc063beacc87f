// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/snn/byte_weights.h>
#include <gnuradio/neurojscc/snn/synapses.h>

#include <functional>
#include <string_view>

namespace gr::neurojscc::snn {

// int8 applies to the dense projections, whose speed is set by the bytes that they read.
enum class precision { f32, int8 };

precision parse_precision(std::string_view name);

struct potential_ring;

// What every runner of one network shares. It reads the network's f32 parameters in place, so
// the network must outlive it, and may learn while it runs.
class plan
{
public:
    struct route {
        wiring wires;
        byte_weights bytes; // empty where f32 is used
        // Its place among the routes that are summed for many steps ahead, if it is one.
        std::optional<std::size_t> ahead;
    };

    plan(const network& net, precision weights);

    // Rounds the network's weights again, after they have changed.
    void requantise();

    const network& net() const { return d_network; }
    const std::vector<std::size_t>& order() const { return d_order; }
    // One for each of a population's projections.
    const std::vector<route>& routes(std::size_t population) const { return d_routes[population]; }
    std::span<const filter_tap> taps(std::size_t population) const { return d_taps[population]; }
    // How many steps of input to sum at a time; 0 if no route gains by that.
    std::size_t steps_ahead() const { return d_steps_ahead; }

private:
    void choose_routes_to_sum_ahead();

    const network& d_network;
    precision d_precision;
    std::vector<std::size_t> d_order;
    std::vector<std::vector<route>> d_routes;
    std::vector<std::vector<filter_tap>> d_taps;
    std::size_t d_steps_ahead = 0;
};

// A network's state as it goes through one example.
class runner
{
public:
    struct options {
        // Spiking neurons pass on their probabilities, which makes the network differentiable.
        bool relaxed = false;
        bool count_operations = false;
        // May change a population's potentials, still without their bias, before it fires.
        std::function<void(std::size_t population, std::span<float> potentials)> adjust{};
    };

    runner(const plan& shared, options chosen);
    explicit runner(const plan& shared) : runner(shared, {}) {}

    // Begins an example, whose every draw follows from `key`.
    void reset(random_key key);

    void step(activity input);
    // One step, from a byte or a real value for each input.
    void step(std::span<const std::uint8_t> input);
    void step(std::span<const float> input);
    // Any number of steps, [steps, inputs], with a call after each, which must not run a network.
    // A large network is quicker so than a step at a time, and does the same.
    void run(std::span<const std::uint8_t> inputs,
             const std::function<void(std::size_t step)>& after);
    // [steps, inputs] to [steps, outputs].
    void process(std::span<const std::uint8_t> inputs, std::span<std::uint8_t> outputs);

    // Of the latest step. `source` is a population's index or projection::input.
    activity active(int source) const { return state(source).latest.view(); }
    std::span<const float> potentials(std::size_t population) const;
    // The sigmoid of the potentials.
    std::span<const float> probabilities(std::size_t population) const;

    // Replaces a population's latest spikes, as the later steps will see them.
    void clamp(std::size_t population, std::span<const std::uint8_t> spikes);

    // Weights added since the runner was made, if it counts them.
    std::uint64_t operations() const { return d_operations; }

private:
    struct activity_buffer {
        aligned_vector<std::uint32_t> indices;
        std::vector<float> values; // empty while binary
        std::size_t count = 0;

        activity view() const
        {
            return {{indices.data(), count}, values.empty() ? nullptr : values.data()};
        }
        void assign(activity given);
        void assign(std::span<const std::uint8_t> spikes);
        void assign(std::span<const float> levels);
    };
    struct population_state {
        activity_buffer latest, previous;
        aligned_vector<float> currents, pending, potentials, probabilities;
        std::vector<row_sums> sums; // for each projection
        std::size_t now = 0;        // in `pending`
    };

    struct lookahead {
        sparse_rows inputs;         // by step
        std::vector<row_sums> sums; // by route::ahead
        std::size_t step = 0;
    };

    const population_state& state(int source) const { return d_states[source + 1]; }
    void look_ahead(std::span<const std::uint8_t> inputs, lookahead& ahead) const;
    activity_buffer& begin_step();
    void finish_step(const lookahead* ahead = nullptr);
    void deliver_spikes(std::size_t index, const lookahead* ahead, const potential_ring& pending);
    void update(std::size_t index, const lookahead* ahead);

    const plan& d_plan;
    options d_options;
    std::vector<population_state> d_states; // the input's, then each population's
    std::vector<step_sums> d_arrivals;      // at the population that is being updated
    random_key d_key;
    std::uint64_t d_step = 0;
    std::uint64_t d_operations = 0;
};

} // namespace gr::neurojscc::snn
