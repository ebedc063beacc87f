// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/link/online_link.h>
#include <gnuradio/neurojscc/online_decoder.h>
#include <gnuradio/neurojscc/online_encoder.h>

#include "blocks/examples.h"

#include <atomic>
#include <chrono>
#include <cmath>
#include <map>
#include <mutex>
#include <thread>

namespace gr::neurojscc {
namespace {
using clock = std::chrono::steady_clock;

pmt::pmt_t signal_port() { return pmt::intern("signal"); }

pmt::pmt_t field(const pmt::pmt_t& message, const char* name)
{
    return pmt::is_dict(message) ? pmt::dict_ref(message, pmt::intern(name), pmt::PMT_NIL)
                                 : pmt::PMT_NIL;
}

struct common_settings {
    std::string source, out;
    std::uint64_t seed;
    double timeout; // seconds
};

// What both ends do alike: go step by step, and hold an example back until a message has come.
template <class Interface>
class learning_block : public Interface
{
public:
    void save(const std::string& path) const override
    {
        refuse_own_model(path);
        const std::lock_guard lock(d_mutex);
        link::save_end(d_model, d_end, path);
    }
    std::uint64_t learnt() const override { return d_learnt; }
    std::uint64_t missed() const override { return d_missed; }

    bool start() override
    {
        keep_buffer_size(*this);
        d_waiting_since.reset();
        return true;
    }

    bool stop() override
    {
        return d_common.out.empty() || reporting_errors([&] { save(d_common.out); });
    }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        std::vector<gr::tag_t> tags;
        this->get_tags_in_window(tags, 0, 0, count);
        std::size_t done = 0;
        const bool is_sound = reporting_errors([&] {
            const std::lock_guard lock(d_mutex);
            done = process(split_at_examples(std::move(tags), this->nitems_read(0), count),
                           static_cast<const std::uint8_t*>(inputs[0]),
                           static_cast<std::uint8_t*>(outputs[0]));
        });
        // Messages are handled between calls, and the scheduler calls again at once.
        if (done == 0)
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        return is_sound ? static_cast<int>(done) : gr::block::WORK_DONE;
    }

protected:
    learning_block(link::model model, link::link_end end, common_settings common)
        : d_model(std::move(model)), d_end(end), d_common(std::move(common))
    {
        require_between("the timeout in seconds", d_common.timeout, 0, 86'400);
        if (!d_common.out.empty()) {
            refuse_own_model(d_common.out);
            const atomic_file is_writable(d_common.out);
            // Saving merges with what is there, and must not find out only then that it cannot.
            if (std::filesystem::exists(d_common.out))
                link::model::load(std::filesystem::absolute(d_common.out));
        }
        size_output_buffer(*this, this->output_signature()->sizeof_stream_item(0));
    }

    // Whether the messages are in that this example has to wait for.
    virtual bool can_begin(std::uint64_t index) const = 0;
    virtual void begin(const link::online_example& example) = 0;
    // `number` counts the example's steps from 0.
    virtual std::span<const std::uint8_t> step(std::span<const std::uint8_t> in,
                                               std::size_t number) = 0;

    link::model d_model;
    std::atomic<std::uint64_t> d_learnt = 0, d_missed = 0;

private:
    void refuse_own_model(const std::string& path) const
    {
        std::error_code absent;
        const auto target =
            std::filesystem::weakly_canonical(std::filesystem::absolute(path), absent);
        require(!std::filesystem::equivalent(target, link::model::locate(d_common.source), absent),
                "{} is the model that learning starts from; choose another name", path);
    }

    // An exception would end this thread alone, and leave the flowgraph waiting.
    bool reporting_errors(const std::function<void()>& action)
    try {
        action();
        return true;
    } catch (const error& problem) {
        GR_LOG_ERROR(this->d_logger, problem.what());
        return false;
    }

    bool has_waited_enough()
    {
        const auto since = d_waiting_since.value_or(clock::now());
        d_waiting_since = since;
        return std::chrono::duration<double>(clock::now() - since).count() >= d_common.timeout;
    }

    // Returns the number of steps done. With no tags, examples have the model's length.
    std::size_t
    process(const std::vector<example_piece>& pieces, const std::uint8_t* in, std::uint8_t* out)
    {
        const std::size_t width = this->input_signature()->sizeof_stream_item(0);
        std::size_t done = 0;
        for (const auto& piece : pieces)
            for (; done < piece.first + piece.count; ++done) {
                const bool is_tagged = piece.start && done == piece.first;
                if (is_tagged || d_step >= d_model.steps()) {
                    const auto index =
                        is_tagged ? piece.start.value_or(example_start()).index : d_next_index;
                    if (!can_begin(index) && !has_waited_enough())
                        return done;
                    begin({.seed = d_common.seed, .index = index});
                    d_waiting_since.reset();
                    d_next_index = index + 1;
                    d_step = 0;
                }
                out = std::ranges::copy(step({in + done * width, width}, d_step++), out).out;
            }
        return done;
    }

    link::link_end d_end;
    common_settings d_common;
    mutable std::mutex d_mutex;
    std::optional<clock::time_point> d_waiting_since;
    std::uint64_t d_next_index = 0;
    std::size_t d_step = SIZE_MAX;
};

class online_encoder_impl : public learning_block<online_encoder>
{
public:
    online_encoder_impl(link::model model,
                        const std::string& settings,
                        const common_settings& common,
                        int latency)
        : gr::sync_block("online_encoder",
                         spike_signature("inputs", model.inputs()),
                         spike_signature("lanes", model.lanes())),
          learning_block(std::move(model), link::link_end::sender, common),
          d_sender(d_model, link::online_settings_of(d_model, settings)), d_latency(latency)
    {
        require_between("the latency in steps", latency, 0, d_model.steps() - 1.0);
        message_port_register_in(signal_port());
        set_msg_handler(signal_port(), [this](const pmt::pmt_t& message) { note(message); });
    }

private:
    void note(const pmt::pmt_t& message)
    {
        const auto number = field(message, "step"), loss = field(message, "loss");
        if (pmt::is_integer(number) && example_start::from_pmt(message).index == d_index &&
            pmt::to_long(number) == std::ssize(d_losses))
            d_losses.push_back(pmt::is_real(loss) ? static_cast<float>(pmt::to_double(loss)) : NAN);
    }

    std::size_t awaited() const { return d_sent - std::min(d_sent, d_latency); }

    bool can_begin(std::uint64_t /*index*/) const override { return d_losses.size() >= awaited(); }

    void begin(const link::online_example& example) override
    {
        d_losses.resize(awaited(), NAN);
        if (std::ranges::any_of(d_losses, [](float loss) { return std::isnan(loss); })) {
            ++d_missed;
        } else if (!d_losses.empty()) {
            d_sender.learn(d_losses);
            ++d_learnt;
        }
        d_sender.finish();
        d_sender.begin(example);
        d_losses.clear();
        d_index = example.index;
    }

    std::span<const std::uint8_t> step(std::span<const std::uint8_t> in,
                                       std::size_t number) override
    {
        d_sent = number + 1;
        return d_sender.send(in);
    }

    link::online_sender d_sender;
    std::size_t d_latency, d_sent = 0; // steps
    std::uint64_t d_index = 0;
    std::vector<float> d_losses;
};

class online_decoder_impl : public learning_block<online_decoder>
{
public:
    online_decoder_impl(link::model model,
                        const std::string& settings,
                        const common_settings& common)
        : gr::sync_block("online_decoder",
                         spike_signature("lanes", model.lanes()),
                         spike_signature("classes", model.classes.size())),
          learning_block(std::move(model), link::link_end::receiver, common),
          d_receiver(d_model, link::online_settings_of(d_model, settings))
    {
        message_port_register_out(signal_port());
        message_port_register_in(pmt::intern("truth"));
        set_msg_handler(pmt::intern("truth"), [this](const pmt::pmt_t& message) { note(message); });
    }

private:
    static constexpr int no_label = -1;
    static constexpr std::size_t most_labels = 1 << 20; // held for examples yet to come

    void note(const pmt::pmt_t& message)
    {
        const auto truth = example_start::from_pmt(message);
        const auto found = std::ranges::find(d_model.classes, truth.label);
        d_labels[truth.index] = found == d_model.classes.end()
                                    ? no_label
                                    : static_cast<int>(found - d_model.classes.begin());
        if (d_labels.size() > most_labels)
            d_labels.erase(d_labels.begin());
    }

    // Labels come in order, so a later one shows that this example has none.
    bool can_begin(std::uint64_t index) const override
    {
        return d_labels.lower_bound(index) != d_labels.end();
    }

    void begin(const link::online_example& example) override
    {
        d_index = example.index;
        d_label = d_labels.contains(d_index) ? d_labels[d_index] : no_label;
        d_labels.erase(d_labels.begin(), d_labels.upper_bound(d_index));
        ++(d_label == no_label ? d_missed : d_learnt);
        d_receiver.begin(example);
    }

    std::span<const std::uint8_t> step(std::span<const std::uint8_t> in,
                                       std::size_t number) override
    {
        const auto spikes = d_receiver.receive(in);
        auto signal =
            pmt::dict_add(pmt::make_dict(), pmt::intern("index"), pmt::from_uint64(d_index));
        signal =
            pmt::dict_add(signal, pmt::intern("step"), pmt::from_long(static_cast<long>(number)));
        if (d_label != no_label)
            signal = pmt::dict_add(signal, pmt::intern("loss"),
                                   pmt::from_double(d_receiver.judge(d_label)));
        message_port_pub(signal_port(), signal);
        if (number + 1 == d_model.steps())
            d_receiver.finish();
        return spikes;
    }

    link::online_receiver d_receiver;
    std::map<std::uint64_t, int> d_labels; // by index
    std::uint64_t d_index = 0;
    int d_label = no_label;
};

} // namespace

online_encoder::sptr online_encoder::make(const std::string& model,
                                          std::uint64_t seed,
                                          const std::string& settings,
                                          const std::string& out,
                                          int latency,
                                          double timeout)
{
    return gnuradio::make_block_sptr<online_encoder_impl>(
        link::model::load(model), settings, common_settings{model, out, seed, timeout}, latency);
}

online_decoder::sptr online_decoder::make(const std::string& model,
                                          std::uint64_t seed,
                                          const std::string& settings,
                                          const std::string& out,
                                          double timeout)
{
    return gnuradio::make_block_sptr<online_decoder_impl>(
        link::model::load(model), settings, common_settings{model, out, seed, timeout});
}

} // namespace gr::neurojscc
