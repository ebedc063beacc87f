// SPDX-License-Identifier: GPL-3.0-or-later
// What a DATA argument can name.
#include "events/arrays.h"
#include "events/mnist_dvs.h"

#include <gnuradio/neurojscc/events/dataset.h>
#include <gnuradio/neurojscc/events/simulator.h>

#include <boost/locale/encoding_utf.hpp>

#include <algorithm>

namespace gr::neurojscc::events {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view synthetic = "synthetic";

std::vector<example> simulated_examples(part which)
{
    const std::size_t count = which == part::train ? 3000 : 500;
    const auto key = random_key(0, stage::simulator).at(static_cast<std::uint64_t>(which));
    std::vector<example> examples;
    for (std::size_t i = 0; i < count; ++i) {
        const int digit = i % 10;
        examples.push_back({std::to_string(digit), [digit, own_key = key.at(i)] {
                                return events_in_memory(std::string(synthetic),
                                                        std::make_shared<std::vector<event>>(
                                                            simulate_digit(digit, own_key)),
                                                        simulated_sensor);
                            }});
    }
    return examples;
}

bool is_set_file(const fs::path& path)
{
    return lower_case(path.extension().string()) == ".npz" && fs::is_regular_file(path) &&
           is_spike_set(npz_archive(path));
}

// Class names end up in JSON, which must be UTF-8.
std::string class_name(std::string name, const fs::path& where)
{
    require(boost::locale::conv::utf_to_utf<char>(name) == name,
            "a class name in '{}' is not UTF-8: '{}'", where.string(), excerpt(name));
    return name;
}

std::vector<example> archived_examples(const fs::path& path)
{
    auto [spikes, labels] = read_spike_set(npz_archive(path));
    std::vector<example> examples;
    examples.reserve(spikes.size());
    for (std::size_t i = 0; i < spikes.size(); ++i)
        examples.push_back(
            keep_in_memory({path.string(), std::move(spikes[i])}, class_name(labels[i], path)));
    return examples;
}

// In order of name, without what systems and tools leave behind.
std::vector<fs::directory_entry> visible_entries(const fs::path& folder)
{
    std::error_code problem;
    std::vector<fs::directory_entry> entries;
    for (const auto& entry : fs::directory_iterator(folder, problem))
        if (const auto name = entry.path().filename().string();
            !name.starts_with('.') && name != "__MACOSX")
            entries.push_back(entry);
    require(!problem, "cannot read '{}': {}", folder.string(), problem.message());
    std::ranges::sort(entries, {},
                      [](const auto& entry) -> auto& { return entry.path().native(); });
    return entries;
}

example example_from(const fs::path& file, std::string label, const read_options& options)
{
    return {std::move(label),
            [name = file.string(), options] { return open_recording(fs::path(name), options); }};
}

void add_recordings(std::vector<example>& examples,
                    const fs::path& folder,
                    const std::string& label,
                    const read_options& options,
                    int depth = 0)
{
    constexpr int deepest = 8; // also ends a loop of links
    require(depth <= deepest, "'{}' lies more than {} folders deep", folder.string(), deepest);
    for (const auto& entry : visible_entries(folder)) {
        if (entry.is_directory())
            add_recordings(examples, entry, label, options, depth + 1);
        else if (is_recording_file(entry))
            examples.push_back(example_from(entry, label, options));
    }
}

// Class folders, or if there are none, recordings with no labels.
std::vector<example> folder_examples(const fs::path& folder, const read_options& options)
{
    std::vector<example> examples;
    const auto entries = visible_entries(folder);
    for (const auto& entry : entries)
        if (entry.is_directory())
            add_recordings(examples, entry, class_name(entry.path().filename(), folder), options);
    if (!examples.empty())
        return examples;
    add_recordings(examples, folder, "", options);
    for (const auto& entry : entries)
        if (examples.size() == 1 && is_set_file(entry))
            return archived_examples(entry);
    return examples;
}

// A folder or an .npz with one of the names, in any case; empty if there is none.
fs::path find_part(const fs::path& folder, std::initializer_list<std::string> names)
{
    const auto entries = visible_entries(folder);
    for (const auto& name : names)
        for (const auto& entry : entries)
            if (lower_case(entry.path().filename().string()) ==
                (entry.is_directory() ? name : name + ".npz"))
                return entry;
    return {};
}

// A class may be called "train", as the vehicle is. Then it holds recordings, not class folders.
bool is_a_class(const fs::path& candidate)
{
    return fs::is_directory(candidate) &&
           std::ranges::none_of(visible_entries(candidate),
                                [](auto& e) { return e.is_directory(); });
}

} // namespace

bool is_one_recording(const std::string& data)
{
    return data != synthetic && fs::is_regular_file(data) && !is_set_file(data);
}

dataset dataset::open(const std::string& data, const read_options& options)
{
    if (data == synthetic)
        return {data, loader([] { return simulated_examples(part::train); }),
                loader([] { return simulated_examples(part::test); }), options};
    require(!data.starts_with("udp://"), "'{}' is a live sensor, not a data set", data);
    std::error_code problem;
    require(fs::exists(data, problem), "cannot read '{}': there is no such file or folder", data);
    if (is_one_recording(data)) {
        const auto folder = fs::absolute(data).parent_path().filename().string();
        dataset single(data,
                       {example_from(data, boost::locale::conv::utf_to_utf<char>(folder), options)},
                       {}, options);
        single.d_is_one_file = true;
        return single;
    }
    const auto loader_of = [&](const fs::path& path) -> loader {
        if (fs::is_directory(path))
            return [path, options] { return folder_examples(path, options); };
        return [path] { return archived_examples(path); };
    };
    const bool is_folder = fs::is_directory(data);
    const auto train = is_folder ? find_part(data, {"train", "training"}) : fs::path();
    const auto test =
        is_folder ? find_part(data, {"test", "testing", "val", "validation"}) : fs::path();
    if (!train.empty() && !test.empty())
        return {data, loader_of(train), loader_of(test), options};
    if (auto digits = is_folder ? open_mnist_dvs(data, options) : std::nullopt)
        return std::move(*digits);
    const auto only = train.empty() ? test : train;
    return {data, loader_of(only.empty() || is_a_class(only) ? fs::path(data) : only), loader(),
            options};
}

} // namespace gr::neurojscc::events
