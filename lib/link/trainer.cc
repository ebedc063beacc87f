// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/core/safetensors.h>
#include <gnuradio/neurojscc/link/trainer.h>

#include "link/paper_presets.h"

#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <algorithm>
#include <numeric>

namespace gr::neurojscc::link {
namespace {
using nlohmann::json;

const file_format checkpoint_format{"checkpoint", 1};
constexpr std::size_t calibration_examples = 24;
constexpr std::size_t density_examples = 1000;

std::vector<std::uint32_t> shuffled(std::size_t count, random_key key)
{
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    random_stream(key).shuffle(std::span(order));
    return order;
}

spike_set empty_like(const spike_set& examples)
{
    return {examples.shape, examples.steps, examples.classes, {}, {}, 0};
}

spike_set sample_of(const spike_set& examples, std::size_t count)
{
    spike_set sample = empty_like(examples);
    for (const auto i : shuffled(examples.size(), random_key()))
        if (sample.size() < count) {
            sample.examples.push_back(examples.examples[i]);
            sample.labels.push_back(examples.labels[i]);
        }
    return sample;
}

std::uint64_t identity_of(const std::string& settings, const spike_set& examples)
{
    std::uint64_t hash = XXH3_64bits(settings.data(), settings.size());
    for (std::size_t i = 0; i < examples.size(); ++i) {
        const auto words = examples.examples[i].words();
        hash = XXH3_64bits_withSeed(words.data(), words.size_bytes(), hash + examples.labels[i]);
    }
    return hash;
}

} // namespace

spike_set split_off(spike_set& examples, std::size_t count, random_key key)
{
    std::vector<std::vector<std::uint32_t>> by_class(examples.classes.size());
    for (const auto i : shuffled(examples.size(), key)) {
        require(examples.labels[i] != spike_set::unlabelled,
                "training needs labels: put each class's recordings in a folder named after it");
        by_class[examples.labels[i]].push_back(i);
    }
    std::vector<bool> leaves(examples.size());
    std::size_t seen = 0, taken = 0;
    for (const auto& members : by_class) {
        seen += members.size();
        for (std::size_t i = 1; i < members.size() && taken < seen * count / examples.size();
             ++i, ++taken)
            leaves[members[i]] = true;
    }

    spike_set kept = empty_like(examples), moved = kept;
    for (std::size_t i = 0; i < examples.size(); ++i) {
        auto& home = leaves[i] ? moved : kept;
        home.examples.push_back(std::move(examples.examples[i]));
        home.labels.push_back(examples.labels[i]);
    }
    examples = std::move(kept);
    return moved;
}

trainer::trainer(recipe chosen,
                 const events::front_end& front,
                 spike_set examples,
                 std::size_t threads)
    : d_recipe(std::move(chosen)), d_pool(threads), d_training(std::move(examples))
{
    require(d_training.size() > 0, "there are no examples to train on");
    d_validation =
        split_off(d_training, d_recipe.validation, random_key(d_recipe.seed, stage::splitting));
    model start = create_model(d_recipe, front, d_training.classes,
                               sample_of(d_training, calibration_examples).examples);
    d_identity = identity_of(json{d_recipe, start.description()}.dump(), d_training);
    d_learner = make_learner(std::move(start), d_recipe);
    d_batch.inputs.assign(d_recipe.batch,
                          std::vector<std::uint8_t>(front.steps * front.shape().size()));
    d_batch.labels.resize(d_recipe.batch);
    d_batch.updates_in_all = updates_in_all();
}

std::unique_ptr<trainer> trainer::for_dataset(const events::dataset& data,
                                              json options,
                                              events::front_end_options binning,
                                              std::vector<std::string> classes,
                                              std::size_t threads)
{
    if (classes.empty())
        classes = data.classes();
    require(!classes.empty(),
            "training needs labels: put each class's recordings in a folder named after it");
    // With no test part, what is held back is the only measure of the model.
    if (!data.has_test_part() && data.examples(events::part::train).size() < 10'000)
        options.emplace("validation", 0.2);
    apply_preset(options, binning);
    auto front = data.choose_front_end(binning, classes, threads);
    if (const auto* events = std::get_if<events::event_binning>(&front.coding);
        events && options.value("preset", json()) == "paper") {
        apply_paper_binning(binning, events->sensor);
        front = data.choose_front_end(binning, classes, threads);
    }
    recipe::from_options(options, front, classes.size(), 1); // refuses bad options before the wait
    auto examples = data.bin(events::part::train, front, classes, threads);
    auto chosen = recipe::from_options(options, front, classes.size(), examples.size());
    return std::make_unique<trainer>(std::move(chosen), front, std::move(examples), threads);
}

std::string trainer::summary() const
{
    const model& link = d_learner->current();
    const auto layers = [](const snn::network& net) {
        std::string text;
        for (const auto& group : net.populations)
            text += fmt::format("{}{} {}", text.empty() ? "" : ", ", group.name, group.size());
        return text;
    };
    std::string text = fmt::format("input     {}\n", link.front_end.describe());
    for (const auto& sender : link.transmitters)
        text += fmt::format("encoder   {}\n", layers(sender.encoder));
    const auto& r = d_recipe;
    return text + fmt::format("air       {} lanes, of which {} carry pulses, at {} dB\n"
                              "decoder   {}\n"
                              "training  {} epochs of {} examples; {} held back",
                              r.lanes, link.busy_lanes(),
                              r.lowest_snr_db == r.highest_snr_db
                                  ? fmt::format("{:g}", r.lowest_snr_db)
                                  : fmt::format("{:g} to {:g}", r.lowest_snr_db, r.highest_snr_db),
                              layers(link.decoder), r.epochs, d_training.size(),
                              d_validation.size());
}

batch_outcome trainer::advance()
{
    require(d_update < updates_in_all(), "the training is over");
    const std::uint64_t epoch = d_update / updates_per_epoch();
    if (std::exchange(d_ordered_epoch, epoch) != epoch)
        d_order =
            shuffled(d_training.size(), random_key(d_recipe.seed, stage::shuffling).at(epoch));

    d_batch.update = d_update;
    d_batch.progress = static_cast<double>(d_update) / static_cast<double>(updates_in_all());
    const std::size_t first = d_update % updates_per_epoch() * d_recipe.batch;
    d_pool.run(d_recipe.batch, [&](std::size_t i, std::size_t) {
        // An epoch's last batch is filled up from its start.
        const auto example = d_order[(first + i) % d_order.size()];
        learn::augment(d_training.examples[example], d_training.shape, d_recipe.augment,
                       example_key(d_recipe.seed, stage::augmentation, d_update, i),
                       d_batch.inputs[i]);
        d_batch.labels[i] = d_training.labels[example];
    });
    const auto outcome = d_learner->learn(d_batch, d_pool);
    ++d_update;
    return outcome;
}

std::shared_ptr<model> trainer::snapshot() const
{
    return std::make_shared<model>(with_idle_lanes(d_learner->current(), d_recipe));
}

std::optional<evaluation> trainer::validate(std::size_t draws)
{
    if (d_validation.size() == 0)
        return std::nullopt;
    return evaluate(snapshot(), d_validation,
                    {.snr_db = d_recipe.lowest_snr_db,
                     .channel = d_recipe.channel,
                     .seed = d_recipe.seed,
                     .draws = draws},
                    d_pool);
}

model trainer::result()
{
    const auto link = snapshot();
    link->density = measure_density(link, sample_of(d_training, density_examples),
                                    {.seed = d_recipe.seed}, d_pool);
    json record = d_recipe;
    record.update({{"training_examples", d_training.size()},
                   {"validation_examples", d_validation.size()},
                   {"updates", d_update}});
    if (d_validation.size() > 0)
        record["validation_accuracy"] =
            validate(std::min<std::size_t>(10, divide_up(density_examples, d_validation.size())))
                .value_or(evaluation())
                .scores.accuracy();
    link->training = record.dump();
    return std::move(*link);
}

void trainer::save_checkpoint(const std::filesystem::path& path)
{
    tensor_writer writer;
    std::size_t index = 0;
    for (const auto values : d_learner->state())
        writer.add(std::to_string(index++), {values.size()}, values);
    writer.save(path, checkpoint_format,
                json{{"identity", d_identity}, {"updates", d_update}}.dump());
}

void trainer::resume(const std::filesystem::path& path)
{
    const mapped_file file(path);
    try {
        const tensor_reader reader(file.bytes(), checkpoint_format);
        const auto description = json::parse(reader.description());
        require(description.at("identity") == d_identity,
                "it was made with other data or settings");
        std::size_t index = 0;
        for (const auto values : d_learner->state())
            reader.read(std::to_string(index++), values);
        d_update = description.at("updates");
    } catch (const error& problem) {
        fail("cannot resume from '{}': {}", path.string(), problem.what());
    }
}

} // namespace gr::neurojscc::link
