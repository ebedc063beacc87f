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
        // Its place among the routes that overflow a core's own cache, if it is one. A team of
        // runners shares each fetch of their weights.
        std::optional<std::size_t> shared;
    };

    plan(const network& net, precision weights);

    // Rounds the network's weights again, after they have changed.
    void requantise();

    const network& net() const { return d_network; }
    const std::vector<std::size_t>& order() const { return d_order; }
    // One for each of a population's projections.
    const std::vector<route>& routes(std::size_t population) const { return d_routes[population]; }
    std::span<const filter_tap> taps(std::size_t population) const { return d_taps[population]; }
    // How many steps, of one runner or several, to sum the shared routes for at a time; 0 if there
    // are none.
    std::size_t shared_steps() const { return d_shared_steps; }
    // How many examples are best run together.
    std::size_t team_size() const { return d_team_size; }

private:
    void choose_shared_routes();

    const network& d_network;
    precision d_precision;
    std::vector<std::size_t> d_order;
    std::vector<std::vector<route>> d_routes;
    std::vector<std::vector<filter_tap>> d_taps;
    std::size_t d_shared_steps = 0, d_team_size = 1;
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

    // Sees a runner after a step, which is a row of the inputs. It must not run a network.
    using observer = std::function<void(const runner& state, std::size_t row)>;

    runner(const plan& shared, options chosen);
    explicit runner(const plan& shared) : runner(shared, {}) {}

    // Begins an example, whose every draw follows from `key`.
    void reset(random_key key);

    void step(activity input);
    // One step, from a byte or a real value for each input.
    void step(std::span<const std::uint8_t> input);
    void step(std::span<const float> input);
    // Any number of steps, [steps, inputs]. The result is that of step(), but a large network gets
    // there sooner.
    void run(std::span<const std::uint8_t> inputs, const observer& after);
    // Whole examples, [examples, steps, inputs], each begun with its key. Some may go in step with
    // each other, on runners of their own, so only `after` can tell what became of them.
    void run_examples(std::span<const random_key> keys,
                      std::span<const std::uint8_t> inputs,
                      const observer& after);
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
    friend class team;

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

    const population_state& state(int source) const { return d_states[source + 1]; }
    activity arriving(const projection& link) const;
    activity_buffer& begin_step();
    void finish_step();
    // `ready` is empty, or has for each projection what the team has summed, if anything.
    void deliver_spikes(std::size_t index,
                        std::span<const step_sums> ready,
                        const potential_ring& pending);
    void update(std::size_t index, std::span<const step_sums> ready);

    const plan& d_plan;
    options d_options;
    std::vector<population_state> d_states; // the input's, then each population's
    std::vector<step_sums> d_arrivals;      // at the population that is being updated
    random_key d_key;
    std::uint64_t d_step = 0;
    std::uint64_t d_operations = 0;
};

} // namespace gr::neurojscc::snn
