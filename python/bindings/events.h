// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"

#include <gnuradio/neurojscc/events/dataset.h>

// Bins a path, or an array of events, of a signal or of binned spikes. Needs the GIL.
gr::neurojscc::spike_raster bin_object(const gr::neurojscc::events::front_end& front,
                                       py::handle input,
                                       const gr::neurojscc::events::read_options& options = {});

// What `work` returns for options whose warnings become Python's. Needs the GIL, and releases it.
template <class Work>
auto with_python_warnings(gr::neurojscc::events::read_options options, const Work& work)
{
    std::vector<std::string> warnings;
    options.warn = [&](const std::string& warning) { warnings.push_back(warning); };
    auto result = [&] {
        const py::gil_scoped_release released;
        return work(options);
    }();
    for (const auto& warning : warnings)
        if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", warning.c_str()) != 0)
            throw py::error_already_set();
    return result;
}

void bind_event_files(py::module_& module);
void bind_event_blocks(py::module_& module);
