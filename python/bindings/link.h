// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"

#include <gnuradio/neurojscc/link/coder.h>

#include <map>

// A model, with each of its ends made ready when first used. Call it with the GIL held.
class link_handle
{
public:
    using model = gr::neurojscc::link::model;
    using coder = gr::neurojscc::link::coder;

    explicit link_handle(model link) : d_model(std::make_shared<const model>(std::move(link))) {}

    const std::shared_ptr<const model>& get() const { return d_model; }
    const coder& encoder(const std::string& precision, int transmitter);
    const coder& decoder(const std::string& precision);

private:
    std::shared_ptr<const model> d_model;
    std::map<std::pair<std::string, int>, coder> d_encoders;
    std::map<std::string, coder> d_decoders;
};

void bind_link_blocks(py::module_& module);
void bind_training(py::module_& module);
