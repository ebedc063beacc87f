// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// What NumPy arrays mean: events, a signal or binned spikes.

#include "events/formats.h"
#include "events/npz.h"

namespace gr::neurojscc::events {

// Null if the array is not a table of events.
reader_pointer open_event_table(const stored_array& array, const read_options& options);
// From one array for each of t, x, y and p. Null if the archive has no such arrays.
reader_pointer open_event_columns(const npz_archive& archive, const read_options& options);

recording interpret(const stored_array& array, const read_options& options);
recording interpret(const npz_archive& archive, const read_options& options);

struct labelled_spikes {
    std::vector<binned_spikes> examples;
    std::vector<std::string> labels;
};

// Whether it has `spikes`, [examples, steps, ...], and `labels`.
bool is_spike_set(const npz_archive& archive);
labelled_spikes read_spike_set(const npz_archive& archive);

// Refuses an array whose values are not all there.
byte_stream open_whole(const stored_array& array);

} // namespace gr::neurojscc::events
