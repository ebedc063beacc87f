// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>

#include "link/loss.h"
#include "link/separate.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::link {
namespace {

constexpr std::uint64_t source_updates = 1000;

// The classifier is made and trained as if it were wired to the sensor.
recipe without_channel(recipe chosen)
{
    chosen.scheme = scheme::ideal;
    return chosen;
}

random_key source_key(const recipe& chosen)
{
    return random_key(chosen.seed, stage::initialisation).at(UINT64_MAX);
}

baselines::frame_plan plan_of(const model& link, const recipe& chosen)
{
    return {link.front_end.shape(), link.steps(), chosen.frames};
}

// A conventional network, whose steps are frames and whose outputs are evidence for each class.
class frame_learner : public learner
{
public:
    frame_learner(model start, const recipe& chosen)
        : d_model(std::move(start)), d_recipe(chosen), d_gradient(d_optimiser.add(d_model.decoder)),
          d_tape(d_model.decoder, {.examples = chosen.batch, .steps = chosen.frames})
    {
    }

    batch_outcome learn(const batch& examples, thread_pool& pool) override
    {
        std::vector<batch_outcome> outcomes(d_recipe.batch);
        d_tape.prepare(pool);
        pool.run(d_tape.chunks(), [&](std::size_t chunk, std::size_t) {
            const auto [first, end] = d_tape.examples_of(chunk);
            for (std::size_t example = first; example < end; ++example)
                outcomes[example] = forward(examples, example);
            d_tape.backward(chunk);
        });
        d_tape.collect(pool, d_gradient);
        d_optimiser.step(pool, examples.update,
                         d_recipe.learning_rate * learn::one_cycle(examples.progress),
                         d_recipe.weight_decay);
        batch_outcome mean;
        for (const auto& own : outcomes) {
            mean.loss += own.loss / d_recipe.batch;
            mean.accuracy += own.accuracy / d_recipe.batch;
        }
        return mean;
    }

    std::vector<std::span<float>> state() override { return d_optimiser.state(); }
    const model& current() const override { return d_model; }

private:
    batch_outcome forward(const batch& examples, std::size_t example)
    {
        const std::size_t classes = d_model.classes.size();
        const auto images =
            frame_images<std::uint8_t>(examples.inputs[example], d_model.inputs(), d_recipe.frames);
        d_tape.forward(example, std::span<const float>(images), random_key());
        std::vector<float> outputs(d_recipe.frames * classes), gradient(outputs.size());
        std::vector<float> evidence(classes);
        d_tape.read_outputs(example, outputs);
        // The loss takes firing rates, and raises e to many times their size.
        constexpr float shrink = 0.1f;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            evidence[i % classes] += outputs[i];
            outputs[i] = std::clamp(shrink * outputs[i], -10.0f, 10.0f);
        }
        // The price of lateness makes the first frames' verdicts count too.
        const double loss = classification_loss(outputs, classes, examples.labels[example],
                                                1 + d_recipe.lateness_price, gradient);
        for (std::size_t i = 0; i < gradient.size(); ++i)
            d_tape.gradient(d_model.decoder.output_index(), example, i / classes)[i % classes] =
                shrink * gradient[i] / static_cast<float>(d_recipe.batch);
        const auto decision = std::ranges::max_element(evidence) - evidence.begin();
        return {loss, decision == examples.labels[example] ? 1.0 : 0.0, 0};
    }

    model d_model;
    recipe d_recipe;
    learn::optimiser d_optimiser;
    snn::network& d_gradient;
    learn::tape d_tape;
};

class separate_learner : public learner
{
public:
    separate_learner(model start, const recipe& chosen)
        : d_model(std::move(start)), d_source(plan_of(d_model, chosen), source_key(chosen))
    {
        model wired = d_model;
        wired.scheme = scheme::ideal;
        wired.source_code.clear();
        d_classifier = chosen.scheme == scheme::sscc_ann
                           ? std::make_unique<frame_learner>(std::move(wired), chosen)
                           : make_learner(std::move(wired), without_channel(chosen));
    }

    batch_outcome learn(const batch& examples, thread_pool& pool) override
    {
        // However short or long the classifier's training, the source code has the same.
        const auto due = [&](std::uint64_t update) {
            return update * source_updates / examples.updates_in_all;
        };
        for (auto update = due(examples.update); update < due(examples.update + 1); ++update)
            d_source.learn(examples.inputs, update, static_cast<double>(update) / source_updates,
                           pool);
        auto outcome = d_classifier->learn(examples, pool);
        outcome.pulses = 0; // nothing is sent in training
        return outcome;
    }

    std::vector<std::span<float>> state() override
    {
        auto all = d_classifier->state();
        std::ranges::copy(d_source.state(), std::back_inserter(all));
        return all;
    }

    const model& current() const override
    {
        d_model.decoder = d_classifier->current().decoder;
        d_model.source_code = {d_source.current()};
        return d_model;
    }

private:
    mutable model d_model;
    baselines::source_code_learner d_source;
    std::unique_ptr<learner> d_classifier;
};

} // namespace

model create_separate_model(const recipe& chosen,
                            const events::front_end& front,
                            std::vector<std::string> classes,
                            std::span<const spike_raster> samples)
{
    recipe wired = without_channel(chosen);
    auto layers = nlohmann::json::parse(chosen.decoder);
    // A wired link's outputs must spike; a conventional network's are made real afterwards.
    if (chosen.scheme == scheme::sscc_ann && layers.is_array() && !layers.empty() &&
        layers.back().is_object())
        layers.back().erase("activation");
    wired.decoder = layers.dump();
    model link = create_model(wired, front, std::move(classes), samples);
    if (chosen.scheme == scheme::sscc_ann)
        link.decoder.populations.back().kind = snn::activation::linear;
    link.scheme = chosen.scheme;
    link.source_code = {
        baselines::source_code::untrained(plan_of(link, chosen), source_key(chosen))};
    return link;
}

std::unique_ptr<learner> make_separate_learner(model start, const recipe& chosen)
{
    require(chosen.scheme != scheme::sscc_ann || chosen.rule == "gradient",
            "the scheme sscc-ann has no spiking neurons, so its rule is gradient, not '{}'",
            chosen.rule);
    return std::make_unique<separate_learner>(std::move(start), chosen);
}

} // namespace gr::neurojscc::link
