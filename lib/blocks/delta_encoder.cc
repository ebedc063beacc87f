// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/examples.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/delta_encoder.h>
#include <gnuradio/neurojscc/events/delta_coder.h>
#include <gnuradio/neurojscc/link/model.h>

#include <climits>
#include <mutex>

namespace gr::neurojscc {
namespace {

class delta_encoder_impl : public delta_encoder
{
public:
    // With no steps an example, the input's own tags mark the examples.
    delta_encoder_impl(const events::delta_coding& coding, std::size_t example_steps)
        : gr::sync_decimator("delta_encoder",
                             gr::io_signature::make(1, 1, coding.thresholds.size() * sizeof(float)),
                             spike_signature("inputs", coding.shape().size()),
                             coding.samples_per_step),
          d_coding(coding), d_coder(coding), d_example_steps(example_steps)
    {
        set_tag_propagation_policy(TPP_DONT);
        size_output_buffer(*this, coding.shape().size());
    }

    void set_threshold(double threshold) override
    {
        const std::lock_guard lock(d_mutex);
        d_coder.set_threshold(threshold);
    }

    bool start() override
    {
        keep_buffer_size(*this);
        return true;
    }

    // The base class's product overflows for long steps, and work() would then get too few samples.
    void forecast(int steps, gr_vector_int& required) override
    {
        required[0] =
            static_cast<int>(std::min<std::int64_t>(std::int64_t{steps} * decimation(), INT_MAX));
    }

    int work(int steps, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        const std::size_t values = decimation() * d_coding.thresholds.size();
        const std::size_t width = d_coding.shape().size();
        const std::span in(static_cast<const float*>(inputs[0]), steps * values);
        const std::span out(static_cast<std::uint8_t*>(outputs[0]), steps * width);
        const auto tags = output_tags(steps);
        for (const auto& tag : tags)
            add_item_tag(0, tag);
        const std::lock_guard lock(d_mutex);
        for (const auto& piece : split_at_examples(tags, nitems_written(0), steps)) {
            if (piece.start)
                d_coder.reset();
            d_coder.process(in.subspan(piece.first * values, piece.count * values),
                            out.subspan(piece.first * width));
        }
        return steps;
    }

private:
    std::vector<gr::tag_t> output_tags(std::size_t steps)
    {
        std::vector<gr::tag_t> tags;
        get_tags_in_window(tags, 0, 0, steps * decimation());
        for (auto& tag : tags)
            tag.offset /= decimation();
        if (d_example_steps == 0)
            return tags;
        std::erase_if(tags,
                      [](const gr::tag_t& tag) { return pmt::eq(tag.key, example_start::key()); });
        const std::uint64_t first = nitems_written(0);
        for (auto at = round_up(first, d_example_steps); at < first + steps;
             at += d_example_steps) {
            auto& tag = tags.emplace_back();
            tag.offset = at;
            tag.key = example_start::key();
            tag.value = example_start{at / d_example_steps, d_example_steps, {}}.to_pmt();
        }
        return tags;
    }

    const events::delta_coding d_coding;
    std::mutex d_mutex;
    events::delta_coder d_coder;
    std::size_t d_example_steps;
};

} // namespace

delta_encoder::sptr delta_encoder::make(double threshold,
                                        int channels,
                                        int samples_per_step,
                                        int levels,
                                        int bands,
                                        const std::string& model)
{
    if (!model.empty()) {
        const auto front = link::model::load(model).front_end;
        const auto* coding = std::get_if<events::delta_coding>(&front.coding);
        require(coding, "'{}' was not trained on signals: it takes {}", model, front.describe());
        return gnuradio::make_block_sptr<delta_encoder_impl>(*coding, front.steps);
    }
    require_between("channels", channels, 1, events::sampled_signal::most_channels);
    require(samples_per_step > 0 && levels > 0 && bands >= 0,
            "samples_per_step and levels must be above 0, and bands not below");
    const events::delta_coding coding{
        std::vector<float>(channels, threshold), static_cast<std::size_t>(samples_per_step),
        static_cast<std::size_t>(levels), static_cast<std::size_t>(bands)};
    coding.validate();
    return gnuradio::make_block_sptr<delta_encoder_impl>(coding, 0);
}

} // namespace gr::neurojscc
