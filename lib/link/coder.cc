// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/coder.h>

#include <algorithm>

namespace gr::neurojscc::link {

coder::coder(std::shared_ptr<const model> link, stage side, std::size_t inputs, std::size_t outputs)
    : d_model(std::move(link)), d_side(side), d_inputs(inputs), d_outputs(outputs)
{
    d_model->require_streaming();
}

coder coder::encoder(std::shared_ptr<const model> link,
                     snn::precision weights,
                     int transmitter,
                     bool count_operations)
{
    const model& own = *link;
    require(transmitter >= all_transmitters &&
                transmitter < std::max<std::ptrdiff_t>(1, std::ssize(own.transmitters)),
            "the model has no transmitter {}: it has {}, counted from 0", transmitter,
            own.transmitters.size());
    coder made(std::move(link), stage::encoder, own.inputs(), own.lanes());
    for (int index = 0; index < std::ssize(own.transmitters); ++index)
        if (transmitter == all_transmitters || transmitter == index)
            made.add(own.transmitters[index].encoder, weights, index, count_operations);
    return made;
}

coder coder::decoder(std::shared_ptr<const model> link,
                     snn::precision weights,
                     bool count_operations)
{
    const model& own = *link;
    coder made(std::move(link), stage::decoder, own.lanes(), own.classes.size());
    made.add(own.decoder, weights, 0, count_operations);
    return made;
}

void coder::add(const snn::network& net,
                snn::precision weights,
                std::size_t index,
                bool count_operations)
{
    const auto plan = std::make_shared<const snn::plan>(net, weights);
    d_parts.push_back({plan, snn::runner(*plan, {.count_operations = count_operations}), index});
    reset(0, 0);
}

void coder::reset(std::uint64_t seed, std::uint64_t example, std::uint64_t epoch)
{
    for (auto& own : d_parts)
        own.state.reset(example_key(seed, d_side, epoch, example, own.index));
}

template <class Run>
void coder::run_parts(std::span<const std::uint8_t> in, std::span<std::uint8_t> out, const Run& run)
{
    const std::size_t steps = in.size() / d_inputs;
    require(in.size() == steps * d_inputs && out.size() == steps * d_outputs,
            "{} inputs and {} outputs a step cannot turn {} spikes into {}", d_inputs, d_outputs,
            in.size(), out.size());
    if (d_parts.empty()) {
        std::ranges::transform(in, out.begin(), [](std::uint8_t spike) { return spike != 0; });
        return;
    }
    std::ranges::fill(out, 0);
    for (auto& own : d_parts) {
        const std::size_t index = own.index;
        const bool sends = d_side == stage::encoder;
        const auto seen =
            sends ? d_model->transmitters[index].crop(d_model->front_end.shape(), in, d_seen)
                  : d_model->heard(in, d_seen);
        const std::size_t first = sends ? d_model->lane_of(d_model->transmitters[index], 0) : 0;
        const std::size_t stride = sends ? d_model->lane_stride() : 1;
        const int output = own.plan->net().output_index();
        run(own, seen, [&](const snn::runner& state, std::size_t row) {
            for (const auto fired : state.active(output).indices)
                out[row * d_outputs + first + fired * stride] = 1;
        });
    }
}

void coder::process(std::span<const std::uint8_t> in, std::span<std::uint8_t> out)
{
    run_parts(in, out, [](part& own, auto seen, const auto& after) { own.state.run(seen, after); });
}

void coder::process(const examples& which,
                    std::span<const std::uint8_t> in,
                    std::span<std::uint8_t> out)
{
    require(which.count > 0 && in.size() % (which.count * d_inputs) == 0,
            "{} spikes are not {} examples of {} inputs", in.size(), which.count, d_inputs);
    run_parts(in, out, [&](part& own, auto seen, const auto& after) {
        std::vector<random_key> keys(which.count);
        for (std::size_t i = 0; i < keys.size(); ++i)
            keys[i] = example_key(which.seed, d_side, which.epoch, which.first + i, own.index);
        own.state.run_examples(keys, seen, after);
    });
}

std::size_t coder::team_size() const
{
    std::size_t size = 1;
    for (const auto& own : d_parts)
        size = std::max(size, own.plan->team_size());
    return size;
}

std::uint64_t coder::operations() const
{
    std::uint64_t sum = 0;
    for (const auto& own : d_parts)
        sum += own.state.operations();
    return sum;
}

} // namespace gr::neurojscc::link
