// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"

#include <gnuradio/neurojscc/events/dataset.h>

// Bins a path, or an array of events, of a signal or of binned spikes. Needs the GIL.
gr::neurojscc::spike_raster bin_object(const gr::neurojscc::events::front_end& front,
                                       py::handle input,
                                       const gr::neurojscc::events::read_options& options = {});

// Text that may hold a file's name, decoded as Python decodes those.
py::str file_text(const std::string& text);

void warn_in_python(const std::vector<std::string>& warnings);

void bind_event_files(py::module_& module);
void bind_event_blocks(py::module_& module);
