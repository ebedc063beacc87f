// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/online_link.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

namespace gr::neurojscc::link {
namespace {
using role = learn::online_rule::role;

constexpr float density_memory = 0.95f; // for each example

// -log sigmoid(potential), for any size of it.
float surprise(float potential)
{
    return std::max(-potential, 0.0f) + std::log1p(std::exp(-std::abs(potential)));
}

std::size_t output_population(const model& link)
{
    link.require_streaming();
    return link.decoder.output_index();
}

} // namespace

learn::online_settings online_settings_of(const model& link, const std::string& changes)
{
    const auto given = nlohmann::json::parse(changes.empty() ? "{}" : changes, nullptr, false);
    require(!given.is_discarded(), "the online rule's settings are not JSON: {}", changes);
    learn::online_settings settings;
    if (const auto training = nlohmann::json::parse(link.training); training.contains("online"))
        settings.update(training["online"]);
    settings.update(given);
    return settings;
}

void save_end(const model& learnt, link_end end, const std::filesystem::path& path)
{
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    model merged = learnt;
    if (std::filesystem::exists(path)) {
        model saved = model::load(std::filesystem::absolute(path));
        const double density = std::exchange(saved.density, learnt.density);
        const bool is_same_link = saved.description() == learnt.description();
        if (is_same_link && end == link_end::sender) {
            merged.decoder = std::move(saved.decoder);
        } else if (is_same_link) {
            merged.transmitters = std::move(saved.transmitters);
            merged.density = density;
        }
    }
    merged.save(path);
}

online_sender::online_sender(model& link, const learn::online_settings& settings, bool frozen)
    : d_model(link), d_sent(std::max<std::size_t>(1, link.transmitters.size()) * link.lanes()),
      d_merged(link.lanes()), d_density(static_cast<float>(link.density))
{
    link.require_streaming();
    for (auto& sender : link.transmitters)
        d_rules.emplace_back(sender.encoder, settings, frozen ? role::frozen : role::encoder,
                             link.steps());
    for (std::size_t at = 0; at < d_sent.size(); at += link.lanes())
        d_signals.emplace_back(&d_sent[at], link.lanes());
}

void online_sender::begin(const online_example& example)
{
    d_pulses = d_steps = 0;
    for (std::size_t i = 0; i < d_rules.size(); ++i)
        d_rules[i].begin(example_key(example.seed, stage::encoder, example.epoch, example.index, i),
                         example.pace);
}

std::span<const std::uint8_t> online_sender::send(std::span<const std::uint8_t> input)
{
    input = input.first(d_model.inputs());
    std::ranges::fill(d_sent, 0);
    std::ranges::fill(d_merged, 0);
    for (std::size_t i = 0; d_rules.empty() && i < input.size(); ++i)
        d_merged[i] = d_sent[i] = input[i] != 0;
    for (std::size_t i = 0; i < d_rules.size(); ++i) {
        const auto& sender = d_model.transmitters[i];
        d_rules[i].step(sender.crop(d_model.front_end.shape(), input, d_seen));
        for (const auto fired :
             d_rules[i].neurons().active(sender.encoder.output_index()).indices) {
            const std::size_t lane = d_model.lane_of(sender, fired);
            d_merged[lane] = d_sent[i * d_merged.size() + lane] = 1;
        }
    }
    d_pulses += count_spikes(d_sent);
    ++d_steps;
    return d_merged;
}

void online_sender::learn(std::span<const float> losses)
{
    for (auto& rule : d_rules)
        rule.learn(losses);
}

std::size_t online_sender::finish()
{
    for (auto& rule : d_rules)
        rule.finish();
    if (const auto slots = static_cast<float>(std::exchange(d_steps, 0) * d_merged.size()))
        d_density = std::lerp(static_cast<float>(d_pulses) / slots, d_density, density_memory);
    d_model.density = d_density;
    return d_pulses;
}

std::vector<std::span<float>> online_sender::state()
{
    std::vector<std::span<float>> all{{&d_density, 1}};
    for (auto& rule : d_rules)
        std::ranges::copy(rule.state(), std::back_inserter(all));
    return all;
}

online_receiver::online_receiver(model& link, const learn::online_settings& settings, bool rewarded)
    : d_model(link), d_settings(settings), d_output(output_population(link)),
      d_rule(
          link.decoder, settings, rewarded ? role::rewarded_decoder : role::decoder, link.steps()),
      d_spikes(link.classes.size()), d_wanted(d_spikes), d_errors(d_spikes.size())
{
}

void online_receiver::begin(const online_example& example)
{
    finish();
    d_rule.begin(example_key(example.seed, stage::decoder, example.epoch, example.index),
                 example.pace);
}

std::span<const std::uint8_t> online_receiver::receive(std::span<const std::uint8_t> detected)
{
    d_rule.step(d_model.heard(detected.first(d_model.lanes()), d_heard));
    std::ranges::fill(d_spikes, 0);
    for (const auto fired : d_rule.neurons().active(static_cast<int>(d_output)).indices)
        d_spikes[fired] = 1;
    return d_spikes;
}

float online_receiver::judge(int label)
{
    const auto potentials = d_rule.neurons().potentials(d_output);
    const auto probabilities = d_rule.neurons().probabilities(d_output);
    float loss = 0;
    for (int k = 0; k < std::ssize(d_wanted); ++k) {
        d_wanted[k] = k == label;
        d_errors[k] = static_cast<float>(d_wanted[k]) - probabilities[k];
        loss += surprise(k == label ? potentials[k] : -potentials[k]);
    }
    require(loss < 1e9f, "the online rule diverged; lower the learning rate");
    d_rule.teach(d_rule.steps_taken() - 1, d_errors);
    if (d_settings.teacher_forcing)
        d_rule.clamp(d_output, d_wanted);
    if (d_settings.every_step)
        d_rule.learn({&loss, 1});
    else
        d_unlearnt.push_back(loss);
    return loss;
}

void online_receiver::finish()
{
    d_rule.learn(std::exchange(d_unlearnt, {}));
    d_rule.finish();
}

} // namespace gr::neurojscc::link
