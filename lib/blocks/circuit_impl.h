// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/examples.h"

#include <gnuradio/neurojscc/algorithms/items.h>
#include <gnuradio/neurojscc/circuit_block.h>
#include <gnuradio/neurojscc/core/error.h>

#include <gnuradio/io_signature.h>

#include <functional>
#include <mutex>

namespace gr::neurojscc {

// The streams of a circuit's block. Outputs after the first may be left unconnected.
struct circuit_ports {
    const char* name;
    int inputs;
    std::size_t length;
    item_type type;
    std::vector<std::size_t> output_bytes;

    gr::io_signature::sptr input() const
    {
        return gr::io_signature::make(inputs, inputs, checked(length * algorithms::size_of(type)));
    }

    gr::io_signature::sptr output() const
    {
        std::vector<int> sizes(output_bytes.size());
        std::ranges::transform(output_bytes, sizes.begin(), checked);
        return gr::io_signature::makev(1, static_cast<int>(sizes.size()), sizes);
    }

    static int checked(std::size_t bytes)
    {
        require(bytes <= 1 << 27, "an item of {} bytes exceeds the limit of 2^27", bytes);
        return static_cast<int>(bytes);
    }
};

// One call of work().
struct circuit_call {
    std::size_t count;
    algorithms::items first;
    algorithms::items second;
    const gr_vector_void_star& outputs;
    std::vector<std::byte>& spare;

    bool has(std::size_t port) const { return port < outputs.size(); }

    // Room for `width` results an item; spare room if the port is not connected.
    template <class T>
    std::span<T> out(std::size_t port, std::size_t width = 1) const
    {
        if (!has(port))
            spare.resize(std::max(spare.size(), count * width * sizeof(T)));
        return {static_cast<T*>(has(port) ? outputs[port] : spare.data()), count * width};
    }
};

using circuit_work = std::function<algorithms::report(const circuit_call&)>;

// Runs a circuit over a stream and adds up its cost.
template <class Block>
class circuit_impl : public Block
{
public:
    circuit_impl(const circuit_ports& ports, circuit_work compute)
        : gr::sync_block(ports.name, ports.input(), ports.output()), d_ports(ports),
          d_compute(std::move(compute))
    {
        for (std::size_t port = ports.output_bytes.size(); port--;) {
            size_output_buffer(*this, ports.output_bytes[port]);
            this->set_min_output_buffer(static_cast<int>(port), this->min_output_buffer(0));
        }
    }

    std::uint64_t neurons() const override { return spent().neurons; }
    std::uint64_t ticks() const override { return spent().ticks; }
    std::uint64_t spikes() const override { return spent().spikes; }
    std::uint64_t invalid() const override { return spent().invalid; }

    // GNU Radio keeps each buffer's size as its limit, and would warn about it on the next start.
    bool start() override
    {
        for (std::size_t port = 0; port < d_ports.output_bytes.size(); ++port)
            this->set_max_output_buffer(static_cast<int>(port), -1);
        return true;
    }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        const std::scoped_lock lock(d_mutex);
        const std::size_t values = count * d_ports.length;
        const auto cost = d_compute({static_cast<std::size_t>(count),
                                     {inputs.front(), values, d_ports.type},
                                     {inputs.back(), values, d_ports.type},
                                     outputs,
                                     d_spare});
        if (cost.invalid && !d_spent.invalid)
            this->d_logger->warn("an input is NaN or out of range; invalid() counts such values");
        d_spent += cost;
        return count;
    }

protected:
    // Calls `action` between two calls of work().
    template <class Action>
    auto locked(const Action& action) const
    {
        const std::scoped_lock lock(d_mutex);
        return action();
    }

private:
    algorithms::report spent() const
    {
        return locked([this] { return d_spent; });
    }

    circuit_ports d_ports;
    circuit_work d_compute;
    mutable std::mutex d_mutex;
    algorithms::report d_spent;
    std::vector<std::byte> d_spare;
};

} // namespace gr::neurojscc
