// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/events/front_end.h>

namespace gr::neurojscc::events {

// In a set that does not have both parts, each means everything.
enum class part { train, test };

struct example {
    std::string label; // empty if unknown
    // May be called again, and from any thread.
    std::function<recording()> open;
};

// Reads a recording to its end, and keeps it in memory.
example keep_in_memory(recording input, std::string label);

// Labelled recordings, read when they are needed. Copies are cheap, and any thread may use one.
class dataset
{
public:
    // `data` is "synthetic", one recording, an .npz of binned spikes, or a folder of class folders
    // or of recordings; a folder may hold train and test parts.
    static dataset open(const std::string& data, const read_options& options = {});
    dataset(std::string name,
            std::vector<example> train,
            std::vector<example> test = {},
            read_options options = {});

    const std::string& name() const { return d_name; }
    const read_options& options() const { return d_options; }
    bool has_test_part() const { return d_parts[0] != d_parts[1]; }
    // The first call reads an .npz part's spikes, and only that part's.
    const std::vector<example>& examples(part which) const;
    // The labels that occur, numbers in order and then the other names.
    std::vector<std::string> classes(part which = part::train) const;

    // From the training examples of the given classes, or of all if there are none given. Refuses
    // a class with no example. Zero threads means one for each core.
    front_end choose_front_end(const front_end_options& options = {},
                               const std::vector<std::string>& classes = {},
                               std::size_t threads = 0) const;

    // In the set's order: by class, then by file name. Examples of other classes are skipped and
    // counted, and it is an error if none is left. Unlabelled examples are kept. A `limit` above
    // zero takes only so many examples, the first of each class in equal shares.
    spike_set bin(part which,
                  const front_end& front,
                  const std::vector<std::string>& classes,
                  std::size_t threads = 0,
                  std::size_t limit = 0) const;

private:
    class lazy_part;
    using loader = std::function<std::vector<example>()>;
    dataset(std::string name, loader train, loader test, read_options options);

    std::string d_name;
    read_options d_options;
    std::array<std::shared_ptr<lazy_part>, 2> d_parts;
    bool d_is_one_file = false; // whose label is only a guess, from its folder's name
};

// Whether `data` names one recording rather than a set.
bool is_one_recording(const std::string& data);
// Whether a file that lies in a data set's folder is meant as a recording.
bool is_recording_file(const std::filesystem::path& path);

} // namespace gr::neurojscc::events
