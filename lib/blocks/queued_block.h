// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/examples.h"
#include "radio/output_queue.h"

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>

#include <deque>
#include <mutex>

namespace gr::neurojscc {

// Samples in the buffer between two waveform blocks. With fewer, waking threads costs a third.
constexpr std::size_t waveform_buffer = 1 << 18;

inline gr::io_signature::sptr sample_signature()
{
    return gr::io_signature::make(1, 1, sizeof(gr_complex));
}

// The key of ir_sync's tags.
inline pmt::pmt_t estimates_key()
{
    static const auto key = pmt::intern("ir_estimates");
    return key;
}

// A block around a stage that writes any amount of output to a queue. It never waits for more
// input to deliver what it has, and it empties the stage when the input ends.
template <class Interface, class In, class Out>
class queued_block : public Interface
{
public:
    bool start() override
    {
        keep_buffer_size(*this);
        // A new run has new buffers; after unlock() the streams carry on.
        const std::lock_guard lock(d_mutex);
        if (this->nitems_read(0) == 0 || d_finished) {
            d_queue = {};
            d_tags.clear();
            d_delivered = 0;
            d_finished = false;
            restart();
        }
        return true;
    }

    void forecast(int /*noutput_items*/, gr_vector_int& required) override
    {
        required[0] = d_queue.waiting().empty() && (d_finished || !input_ends_after(0));
    }

    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        const std::size_t in_width = this->input_signature()->sizeof_stream_item(0) / sizeof(In);
        const std::size_t width = this->output_signature()->sizeof_stream_item(0) / sizeof(Out);
        d_queue.lend({static_cast<Out*>(output_items[0]), noutput_items * width});
        if (d_queue.waiting().empty()) {
            const std::size_t count = std::min<std::size_t>(
                ninput_items[0], std::max<std::size_t>(items_to_fill(d_queue.room()), 1));
            const auto first = this->nitems_read(0);
            std::vector<gr::tag_t> tags;
            this->get_tags_in_range(tags, 0, first, first + count);
            std::ranges::stable_sort(tags, {}, &gr::tag_t::offset);
            take({static_cast<const In*>(input_items[0]), count * in_width}, tags);
            if (input_ends_after(count) && !std::exchange(d_finished, true))
                finish();
            this->consume_each(static_cast<int>(count));
        }
        const std::size_t produced = d_queue.reclaim() / width;
        for (; !d_tags.empty() && d_tags.front().offset < d_delivered + produced;
             d_tags.pop_front()) {
            d_tags.front().offset += this->nitems_written(0) - d_delivered;
            this->add_item_tag(0, d_tags.front());
        }
        d_delivered += produced;
        return static_cast<int>(produced);
    }

protected:
    queued_block() { this->set_tag_propagation_policy(gr::block::TPP_DONT); }

    // These four are called with d_mutex held.
    virtual void restart() = 0;
    // The input items that would yield about this many values of output.
    virtual std::size_t items_to_fill(std::size_t values) const { return values; }
    // `tags` are the input's, in order.
    virtual void take(std::span<const In> input, const std::vector<gr::tag_t>& tags) = 0;
    virtual void finish() = 0;

    // Tags an output item, counted from the restart. Items must come in order.
    void tag_output(std::uint64_t item, const pmt::pmt_t& key, const pmt::pmt_t& value)
    {
        auto& tag = d_tags.emplace_back();
        tag.offset = item;
        tag.key = key;
        tag.value = value;
    }

    // Hands `input`, of one value for each item, to feed(), and stops for at_tag() at each tag.
    template <class Feed, class AtTag>
    void split_at_tags(std::span<const In> input,
                       const std::vector<gr::tag_t>& tags,
                       const Feed& feed,
                       const AtTag& at_tag)
    {
        std::size_t fed = 0;
        for (const auto& tag : tags) {
            const std::size_t before = tag.offset - this->nitems_read(0);
            feed(input.subspan(fed, before - fed));
            fed = before;
            at_tag(tag);
        }
        feed(input.subspan(fed));
    }

    mutable std::mutex d_mutex;
    radio::output_queue<Out> d_queue;

private:
    bool input_ends_after(std::size_t items) const
    {
        const auto reader = this->detail()->input(0);
        const gr::thread::scoped_lock lock(*reader->mutex());
        return reader->done() && static_cast<std::size_t>(reader->items_available()) == items;
    }

    std::deque<gr::tag_t> d_tags;
    std::uint64_t d_delivered = 0; // items
    bool d_finished = false;
};

} // namespace gr::neurojscc
