// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/survey.h"

#include <gnuradio/neurojscc/core/error.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <charconv>
#include <map>
#include <mutex>
#include <set>

namespace gr::neurojscc::events {
namespace {

// Numbers by value, and before other names.
bool comes_before(const std::string& a, const std::string& b)
{
    const auto key = [](const std::string& name) {
        std::int64_t value = 0;
        const auto [end, problem] = std::from_chars(name.data(), name.data() + name.size(), value);
        const bool is_text = problem != std::errc() || end != name.data() + name.size();
        return std::tuple(is_text, is_text ? 0 : value, std::string_view(name));
    };
    return key(a) < key(b);
}

std::string listed(const std::vector<std::string>& names)
{
    constexpr std::size_t most_shown = 12;
    return fmt::format("{}{}",
                       fmt::join(std::span(names).first(std::min(names.size(), most_shown)), ", "),
                       names.size() > most_shown ? ", ..." : "");
}

void refuse_misplaced(const front_end_options& wishes, const recording& first)
{
    const bool has_events = first.content.index() == 0;
    const bool has_signal = std::holds_alternative<sampled_signal>(first.content);
    require(has_events || !(wishes.crop || wishes.pool || wishes.polarity || wishes.flip_x ||
                            wishes.flip_y || wishes.events_per_spike || wishes.denoise != 0),
            "crop, pool, flip, polarity, denoise and events per spike apply to events, and '{}' "
            "holds {}",
            first.name, first.kind());
    require(has_signal || !(wishes.delta || wishes.levels || wishes.bands),
            "delta, levels and bands apply to sampled signals, and '{}' holds {}", first.name,
            first.kind());
    if (const auto* ready = std::get_if<binned_spikes>(&first.content))
        require(!wishes.duration &&
                    wishes.steps.value_or(ready->raster.steps()) == ready->raster.steps(),
                "'{}' is already binned into {} steps, so steps and duration cannot be set",
                first.name, ready->raster.steps());
}

// Keeps `limit` of the items, the first of each label in equal shares, in their order.
template <class T>
void keep_fair_share(std::vector<std::pair<T, int>>& labelled, std::size_t limit)
{
    std::map<int, std::size_t> seen;
    std::vector<std::pair<std::size_t, std::size_t>> turns; // the rank in its class, and the place
    turns.reserve(labelled.size());
    for (const auto& [item, label] : labelled)
        turns.emplace_back(seen[label]++, turns.size());
    std::ranges::sort(turns);
    turns.resize(limit);
    std::ranges::sort(turns, {}, [](const auto& turn) { return turn.second; });
    for (std::size_t i = 0; i < limit; ++i)
        labelled[i] = labelled[turns[i].second];
    labelled.resize(limit);
}

// Otherwise the system would kill the process, after most of the binning.
void require_memory(std::size_t examples, const front_end& front)
{
    const std::size_t bytes = examples * (front.steps * front.shape().size() / 8);
    const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    require(
        bytes <= memory,
        "{} binned examples would take {} MB, over the limit of this machine's {} MB of memory; "
        "use fewer steps, or pool or crop the sensor",
        examples, bytes >> 20, memory >> 20);
}

} // namespace

class dataset::lazy_part
{
public:
    explicit lazy_part(loader load) : d_load(std::move(load)) {}

    const std::vector<example>& examples()
    {
        const std::lock_guard lock(d_mutex);
        if (d_load)
            d_examples = d_load();
        d_load = nullptr;
        return d_examples;
    }

private:
    std::mutex d_mutex;
    loader d_load;
    std::vector<example> d_examples;
};

example keep_in_memory(recording input, std::string label)
{
    if (input.content.index() == 0) {
        auto events = std::make_shared<std::vector<event>>(read_all(input.events()));
        events->shrink_to_fit();
        return {std::move(label), [name = input.name, events, sensor = input.events().sensor] {
                    return events_in_memory(name, events, sensor);
                }};
    }
    return {std::move(label), [kept = std::make_shared<recording>(std::move(input))] {
                if (const auto* signal = std::get_if<sampled_signal>(&kept->content))
                    return recording{kept->name, *signal};
                return recording{kept->name, std::get<binned_spikes>(kept->content)};
            }};
}

dataset::dataset(std::string name, loader train, loader test, read_options options)
    : d_name(std::move(name)), d_options(std::move(options))
{
    d_options.validate();
    d_parts[0] = std::make_shared<lazy_part>(std::move(train));
    d_parts[1] = test ? std::make_shared<lazy_part>(std::move(test)) : d_parts[0];
}

dataset::dataset(std::string name,
                 std::vector<example> train,
                 std::vector<example> test,
                 read_options options)
    : dataset(std::move(name),
              loader([all = std::move(train)]() mutable { return std::move(all); }),
              test.empty() ? loader() : loader([test]() mutable { return std::move(test); }),
              std::move(options))
{
}

const std::vector<example>& dataset::examples(part which) const
{
    const auto& all = d_parts[static_cast<int>(which)]->examples();
    require(!all.empty(), "'{}' has no recordings{}", d_name,
            !has_test_part()      ? ""
            : which == part::test ? " in its test part"
                                  : " in its training part");
    return all;
}

std::vector<std::string> dataset::classes(part which) const
{
    std::set<std::string> labels;
    for (const auto& one : examples(which))
        labels.insert(one.label);
    labels.erase("");
    std::vector names(labels.begin(), labels.end());
    std::ranges::sort(names, comes_before);
    return names;
}

front_end dataset::choose_front_end(const front_end_options& options,
                                    const std::vector<std::string>& classes,
                                    std::size_t threads) const
{
    require_between("steps", options.steps.value_or(options.preferred_steps), 1,
                    front_end::most_steps);
    const auto present = this->classes();
    const std::set have(present.begin(), present.end()), wanted(classes.begin(), classes.end());
    for (const auto& name : classes)
        if (!have.contains(name))
            fail("'{}' has no class '{}'; it has {}", d_name, name,
                 present.empty() ? "no class folders" : listed(present));
    std::vector<const example*> chosen;
    for (const auto& one : examples(part::train))
        if (wanted.empty() || wanted.contains(one.label))
            chosen.push_back(&one);

    const recording first = chosen[0]->open();
    refuse_misplaced(options, first);
    if (const auto* ready = std::get_if<binned_spikes>(&first.content))
        return {ready_spikes{ready->shape}, ready->raster.steps()};
    survey training(std::move(chosen), options, d_options, threads);
    return std::holds_alternative<sampled_signal>(first.content)
               ? choose_delta_coding(training)
               : choose_event_binning(training, first.events().sensor.has_value());
}

spike_set dataset::bin(part which,
                       const front_end& front,
                       const std::vector<std::string>& classes,
                       std::size_t threads,
                       std::size_t limit) const
{
    front.validate();
    spike_set set{front.shape(), front.steps, classes, {}, {}};
    std::map<std::string_view, int> index_of{{"", spike_set::unlabelled}};
    for (std::size_t i = 0; i < classes.size(); ++i)
        index_of[classes[i]] = static_cast<int>(i);

    std::vector<std::pair<const example*, int>> chosen;
    for (const auto& one : examples(which)) {
        const auto found = index_of.find(one.label);
        if (found != index_of.end() || d_is_one_file)
            chosen.emplace_back(&one,
                                found != index_of.end() ? found->second : spike_set::unlabelled);
        else
            ++set.skipped;
    }
    if (chosen.empty())
        fail("'{}' has none of the model's classes ({}); it has {}", d_name, listed(classes),
             listed(this->classes(which)));
    if (limit > 0 && limit < chosen.size())
        keep_fair_share(chosen, limit);
    require_memory(chosen.size(), front);

    set.examples.resize(chosen.size());
    set.labels.resize(chosen.size());
    thread_pool(threads).run(chosen.size(), [&](std::size_t i, std::size_t /*worker*/) {
        set.examples[i] = front.bin(chosen[i].first->open(), d_options);
        set.labels[i] = chosen[i].second;
    });
    return set;
}

} // namespace gr::neurojscc::events
