// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/decision.h>
#include <gnuradio/neurojscc/link/model.h>
#include <gnuradio/neurojscc/rate_decision.h>

#include "blocks/examples.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <atomic>

namespace gr::neurojscc {
namespace {

class rate_decision_impl : public rate_decision
{
public:
    explicit rate_decision_impl(const link::model& model)
        : gr::block(
              "rate_decision",
              spike_signature("classes", std::ssize(model.classes)),
              gr::io_signature::make(0, 1, static_cast<int>(model.classes.size() * sizeof(float)))),
          d_classes(model.classes.size()), d_usual_steps(model.steps()),
          d_names(pmt::make_vector(d_classes, pmt::PMT_NIL)), d_decoder(d_classes)
    {
        for (std::size_t k = 0; k < d_classes; ++k)
            pmt::vector_set(d_names, k, pmt::intern(model.classes[k]));
        message_port_register_out(d_port);
        size_output_buffer(*this, d_classes * sizeof(float));
        set_tag_propagation_policy(TPP_DONT);
    }

    void set_early(double early) override
    {
        require_between("early", early, 0, 1);
        d_early = early;
    }
    void set_unsure(double unsure) override
    {
        require_between("unsure", unsure, 0, 1);
        d_unsure = unsure;
    }
    std::uint64_t decided() const override { return d_decided; }
    std::uint64_t cut_short() const override { return d_cut_short; }

    bool start() override
    {
        keep_buffer_size(*this);
        if (nitems_read(0) == 0) { // new buffers: the held step and those after it are gone
            d_holding = false;
            if (d_start.steps > 0)
                finish();
        }
        return true;
    }

    void forecast(int /*outputs*/, gr_vector_int& required) override
    {
        d_input_ended = detail()->input(0)->done();
        required[0] = d_holding && !d_input_ended ? 2 : 1;
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override
    {
        const std::size_t held = d_holding,
                          count = std::min<std::size_t>(available[0] - held, room);
        const auto* in = static_cast<const std::uint8_t*>(inputs[0]) + held * d_classes;
        auto* out = outputs.empty() ? nullptr : static_cast<float*>(outputs[0]);
        std::vector<gr::tag_t> tags;
        get_tags_in_window(tags, 0, held, held + count);
        for (const auto& piece : split_at_examples(std::move(tags), nitems_read(0) + held, count)) {
            if (piece.start)
                begin(piece, out != nullptr);
            for (std::size_t t = piece.first; t < piece.first + piece.count; ++t)
                step({in + t * d_classes, d_classes}, out ? out + t * d_classes : nullptr);
        }
        if (d_input_ended && held + count == static_cast<std::size_t>(available[0]))
            finish();
        // A block is not called when its input ends with nothing left, so while an example is
        // open its latest step stays unconsumed.
        d_holding = d_open && d_decoder.steps() > 0;
        consume_each(static_cast<int>(held + count - d_holding));
        return static_cast<int>(count);
    }

private:
    std::uint64_t length() const { return d_start.steps ? d_start.steps : d_usual_steps; }

    void begin(const example_piece& piece, bool has_output)
    {
        finish();
        d_start = piece.start.value_or(example_start());
        d_tag = pmt::is_dict(piece.tag_value) ? piece.tag_value : pmt::make_dict();
        d_decoder.reset();
        d_open = true;
        if (has_output)
            add_item_tag(0, nitems_written(0) + piece.first, example_start::key(), piece.tag_value);
    }

    void step(std::span<const std::uint8_t> spikes, float* evidence)
    {
        d_decoder.add(spikes);
        const double early = d_early;
        if (d_open && (d_decoder.steps() == d_start.steps ||
                       (early > 0 && d_decoder.confidence(length()) >= early)))
            decide();
        for (std::size_t k = 0; evidence && k < d_classes; ++k)
            evidence[k] = static_cast<float>(d_decoder.counts()[k]) /
                          static_cast<float>(std::max(length(), d_decoder.steps()));
    }

    void finish()
    {
        if (!d_open || d_decoder.steps() == 0)
            return;
        if (d_start.steps == 0)
            decide();
        else
            ++d_cut_short;
        d_open = false;
    }

    void decide()
    {
        const double confidence = d_decoder.confidence(length());
        const bool sure = confidence >= d_unsure;
        auto message = d_tag;
        const auto put = [&](const char* key, const pmt::pmt_t& value) {
            message = pmt::dict_add(message, pmt::intern(key), value);
        };
        put("classes", d_names);
        put("leaders", pmt::init_s32vector(d_decoder.leaders().size(), d_decoder.leaders()));
        // As doubles, since pmt.to_python cannot convert a vector of 64-bit integers.
        put("counts",
            pmt::init_f64vector(d_classes, std::vector<double>(d_decoder.counts().begin(),
                                                               d_decoder.counts().end())));
        put("steps", pmt::from_uint64(d_decoder.steps()));
        put("step", pmt::from_uint64(d_decoder.settled()));
        put("confidence", pmt::from_double(confidence));
        put("class", pmt::from_long(sure ? d_decoder.leader() : -1));
        put("label", sure ? pmt::vector_ref(d_names, d_decoder.leader()) : pmt::intern("unsure"));
        put("index", pmt::from_uint64(d_start.index));
        message_port_pub(d_port, message);
        d_open = false;
        ++d_decided;
    }

    const std::size_t d_classes, d_usual_steps;
    const pmt::pmt_t d_names, d_port = pmt::intern("decisions");
    link::rate_decoder d_decoder;
    example_start d_start;
    pmt::pmt_t d_tag = pmt::make_dict();
    bool d_open = true, d_holding = false, d_input_ended = false;
    std::atomic<double> d_early = 0, d_unsure = 0;
    std::atomic<std::uint64_t> d_decided = 0, d_cut_short = 0;
};

} // namespace

rate_decision::sptr rate_decision::make(const std::string& model, double early, double unsure)
{
    const auto block = gnuradio::make_block_sptr<rate_decision_impl>(link::model::load(model));
    block->set_early(early);
    block->set_unsure(unsure);
    return block;
}

} // namespace gr::neurojscc
