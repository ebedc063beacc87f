// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/mnist_dvs.h"

#include "events/formats.h"

#include <algorithm>
#include <cstdio>

namespace gr::neurojscc::events {
namespace {
namespace fs = std::filesystem;

constexpr unsigned last_training_number = 900;

struct named_file {
    unsigned scale = 0, digit = 0, number = 0;
    std::string path;

    auto operator<=>(const named_file&) const = default;
};

std::optional<named_file> parse_name(const fs::path& path)
{
    named_file file{.path = path.string()};
    const std::string name = path.filename().string();
    int length = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): four digits cannot overflow
    std::sscanf(name.c_str(), "mnist_%1u_scale%2u_%4u.aedat%n", &file.digit, &file.scale,
                &file.number, &length);
    return length == std::ssize(name) ? std::optional(file) : std::nullopt;
}

} // namespace

std::optional<dataset> open_mnist_dvs(const std::string& folder, const read_options& options)
{
    std::vector<named_file> files;
    std::error_code problem; // reported when the folder is read as any other
    for (fs::recursive_directory_iterator entry(folder, problem), end; entry != end;
         entry.increment(problem)) {
        if (const auto file = parse_name(entry->path()))
            files.push_back(*file);
        else if (!entry->is_directory() && !entry->path().filename().string().starts_with('.') &&
                 is_recording_file(*entry))
            return std::nullopt;
    }
    if (problem || files.empty())
        return std::nullopt;

    std::ranges::sort(files);
    std::vector<example> train, test;
    for (const auto& file : files)
        if (file.scale == files[0].scale)
            (file.number > last_training_number ? test : train)
                .push_back({std::to_string(file.digit), [path = file.path, options] {
                                return open_recording(fs::path(path), options);
                            }});
    if (train.empty())
        std::swap(train, test);
    return dataset(folder, std::move(train), std::move(test), options);
}

} // namespace gr::neurojscc::events
