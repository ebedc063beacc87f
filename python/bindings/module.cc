// SPDX-License-Identifier: GPL-3.0-or-later
#include "events.h"

#include <gnuradio/neurojscc/core/error.h>

namespace {

// Messages quote file names, which need not be UTF-8.
void raise_value_error(std::exception_ptr thrown)
try {
    std::rethrow_exception(std::move(thrown));
} catch (const gr::neurojscc::error& problem) {
    PyErr_SetObject(PyExc_ValueError, file_text(problem.what()).ptr());
}

} // namespace

PYBIND11_MODULE(_native, module)
{
    // Registers the block base classes.
    py::module_::import("gnuradio.gr");
    py::register_local_exception_translator(raise_value_error);

    // A type is bound before the areas whose signatures name it.
    bind_events(module);

    bind_radio(module);

    bind_algorithms(module);

    bind_link(module);

    bind_online(module);
}
