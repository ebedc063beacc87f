// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/spikes.h>
#include <gnuradio/neurojscc/link/decision.h>
#include <gnuradio/neurojscc/link_monitor.h>

#include "blocks/examples.h"

#include <map>
#include <mutex>

namespace gr::neurojscc {
namespace {

constexpr std::size_t most_waiting = 1 << 16; // truths or decisions, so that memory stays flat

pmt::pmt_t entry(const pmt::pmt_t& dictionary, const char* key)
{
    return pmt::dict_ref(dictionary, pmt::intern(key), pmt::PMT_NIL);
}

class link_monitor_impl : public link_monitor
{
public:
    explicit link_monitor_impl(int lanes)
        : gr::sync_block("link_monitor",
                         lanes ? spike_signature("lanes", lanes) : gr::io_signature::make(0, 0, 0),
                         gr::io_signature::make(0, 0, 0)),
          d_lanes(lanes)
    {
        for (const auto& port : {d_truth_port, pmt::intern("decisions")}) {
            message_port_register_in(port);
            set_msg_handler(port, [this, port](const pmt::pmt_t& message) { take(port, message); });
        }
        message_port_register_out(d_status_port);
    }

    // A block's own thread ends when the first of its senders does, which would lose the last
    // decisions. So messages are taken on the sender's thread.
    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        if (pmt::eq(port, pmt::intern("system")))
            gr::sync_block::post(port, message);
        else
            take(port, message);
    }

    int
    work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& /*outputs*/) override
    {
        std::vector<gr::tag_t> tags;
        get_tags_in_window(tags, 0, 0, count, example_start::key());
        const std::lock_guard lock(d_mutex);
        d_totals.pulsed_examples += tags.size();
        d_totals.pulses +=
            count_spikes({static_cast<const std::uint8_t*>(inputs[0]), count * d_lanes});
        return count;
    }

    report read() const override
    {
        const std::lock_guard lock(d_mutex);
        const auto& scores = d_totals.scores;
        return {d_totals.sent,
                d_totals.decided,
                d_totals.lost,
                d_totals.unsure,
                scores.scored(),
                scores.correct(),
                scores.accuracy(),
                scores.steps_to_decision(),
                static_cast<double>(d_totals.pulses) /
                    static_cast<double>(std::max<std::uint64_t>(d_totals.pulsed_examples, 1)),
                scores.accuracy_by_step(),
                d_classes,
                scores.confusion(d_classes.size())};
    }

    double accuracy() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_totals.scores.accuracy();
    }

    void finish() override
    {
        const std::lock_guard lock(d_mutex);
        while (!d_truths.empty())
            lose_oldest();
    }

    void reset() override
    {
        const std::lock_guard lock(d_mutex);
        d_totals = {.sent = d_truths.size()};
    }

private:
    void take(const pmt::pmt_t& port, const pmt::pmt_t& message)
    {
        const auto [index, steps, label] = example_start::from_pmt(message);
        std::unique_lock lock(d_mutex);
        const bool is_truth = pmt::eq(port, d_truth_port);
        if (is_truth) {
            ++d_totals.sent;
            d_truths[index] = label;
        } else if (!note_decision(index, message)) {
            return;
        }
        match(index);
        if (d_truths.size() > most_waiting)
            lose_oldest();
        if (d_decisions.size() > most_waiting)
            d_decisions.erase(d_decisions.begin());
        if (is_truth)
            return;
        auto status = pmt::dict_add(pmt::make_dict(), pmt::intern("accuracy"),
                                    pmt::from_double(d_totals.scores.accuracy()));
        status = pmt::dict_add(status, pmt::intern("decided"), pmt::from_uint64(d_totals.decided));
        status = pmt::dict_add(status, pmt::intern("lost"), pmt::from_uint64(d_totals.lost));
        lock.unlock();
        message_port_pub(d_status_port, status);
    }

    bool note_decision(std::uint64_t index, const pmt::pmt_t& message)
    {
        if (!pmt::is_dict(message) || !pmt::is_s32vector(entry(message, "leaders")) ||
            !pmt::is_vector(entry(message, "classes"))) {
            d_logger->warn("ignored a message that is not from rate_decision");
            return false;
        }
        const auto names = entry(message, "classes");
        for (std::size_t k = d_classes.size(); k < pmt::length(names); ++k)
            d_classes.push_back(pmt::write_string(pmt::vector_ref(names, k)));
        auto& leaders = d_decisions[index] = pmt::s32vector_elements(entry(message, "leaders"));
        if (pmt::eqv(entry(message, "class"), pmt::from_long(-1)) && !leaders.empty()) {
            leaders.back() = -1;
            ++d_totals.unsure;
        }
        ++d_totals.decided;
        return true;
    }

    void match(std::uint64_t index)
    {
        if (!d_truths.contains(index) || !d_decisions.contains(index))
            return;
        while (d_truths.begin()->first < index)
            lose_oldest();
        const auto label = d_truths.extract(index).mapped();
        const auto truth = std::ranges::find(d_classes, label) - d_classes.begin();
        d_totals.scores.add(label ? static_cast<int>(truth) : -1,
                            d_decisions.extract(index).mapped());
    }

    void lose_oldest()
    {
        ++d_totals.lost;
        if (d_truths.extract(d_truths.begin()).mapped())
            d_totals.scores.add_lost();
    }

    struct totals {
        link::scoreboard scores{};
        std::uint64_t sent = 0, decided = 0, lost = 0, unsure = 0, pulses = 0, pulsed_examples = 0;
    };

    const std::size_t d_lanes;
    const pmt::pmt_t d_truth_port = pmt::intern("truth"), d_status_port = pmt::intern("status");
    mutable std::mutex d_mutex;
    totals d_totals;
    std::vector<std::string> d_classes;
    std::map<std::uint64_t, std::optional<std::string>> d_truths;
    std::map<std::uint64_t, std::vector<int>> d_decisions;
};

} // namespace

link_monitor::sptr link_monitor::make(int lanes)
{
    return gnuradio::make_block_sptr<link_monitor_impl>(lanes);
}

} // namespace gr::neurojscc
