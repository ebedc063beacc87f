// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/snn_decoder.h>
#include <gnuradio/neurojscc/snn_encoder.h>

#include "blocks/examples.h"

#include <atomic>

namespace gr::neurojscc {
namespace {

template <class Interface>
class coder_block : public Interface
{
public:
    coder_block(const char* name, const link::coder& coder, std::uint64_t seed)
        : gr::sync_block(name,
                         spike_signature("inputs", coder.inputs()),
                         spike_signature("outputs", coder.outputs())),
          d_coder(coder), d_seed(seed)
    {
        d_coder.reset(seed, 0);
        size_output_buffer(*this, coder.outputs());
    }

    std::uint64_t steps() const override { return d_steps; }
    std::uint64_t spikes() const override { return d_spikes; }

    bool start() override
    {
        keep_buffer_size(*this);
        return true;
    }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        const std::size_t wide_in = d_coder.inputs(), wide_out = d_coder.outputs();
        const auto* in = static_cast<const std::uint8_t*>(inputs[0]);
        auto* out = static_cast<std::uint8_t*>(outputs[0]);
        std::vector<gr::tag_t> tags;
        this->get_tags_in_window(tags, 0, 0, count);
        for (const auto& piece : split_at_examples(std::move(tags), this->nitems_read(0), count)) {
            if (piece.start)
                d_coder.reset(d_seed, piece.start->index);
            d_coder.process({in + piece.first * wide_in, piece.count * wide_in},
                            {out + piece.first * wide_out, piece.count * wide_out});
        }
        d_steps += count;
        d_spikes += count_spikes({out, count * wide_out});
        return count;
    }

private:
    link::coder d_coder;
    std::uint64_t d_seed;
    std::atomic<std::uint64_t> d_steps = 0, d_spikes = 0;
};

auto shared_model(const std::string& name)
{
    return std::make_shared<const link::model>(link::model::load(name));
}

} // namespace

snn_encoder::sptr snn_encoder::make(const std::string& model,
                                    std::uint64_t seed,
                                    const std::string& precision,
                                    int transmitter)
{
    return gnuradio::make_block_sptr<coder_block<snn_encoder>>(
        "snn_encoder",
        link::coder::encoder(shared_model(model), snn::parse_precision(precision), transmitter),
        seed);
}

snn_decoder::sptr
snn_decoder::make(const std::string& model, std::uint64_t seed, const std::string& precision)
{
    return gnuradio::make_block_sptr<coder_block<snn_decoder>>(
        "snn_decoder", link::coder::decoder(shared_model(model), snn::parse_precision(precision)),
        seed);
}

} // namespace gr::neurojscc
