// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

PYBIND11_MODULE(_native, module)
{
    // Registers the block base classes.
    py::module_::import("gnuradio.gr");

    // A type is bound before the areas whose signatures name it.
    bind_events(module);

    bind_radio(module);

    bind_algorithms(module);

    bind_link(module);

    bind_online(module);
}
