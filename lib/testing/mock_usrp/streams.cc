// SPDX-License-Identifier: GPL-3.0-or-later
#include "testing/mock_usrp/streams.h"

#include "radio/waveform_channel.h"
#include "testing/mock_usrp/air.h"

#include <uhd/version.hpp>

namespace gr::neurojscc::testing {
namespace {

constexpr std::size_t packet_samples = 8192;

// Counts down to an event that the device's arguments ask for every so many samples.
class recurring_fault
{
public:
    recurring_fault(const uhd::device_addr_t& args, const char* key)
        : d_period(std::stoll(args.get(key, "0"))), d_left(d_period)
    {
    }

    bool strikes_within(std::size_t samples)
    {
        d_left -= static_cast<std::int64_t>(samples);
        if (d_period == 0 || d_left > 0)
            return false;
        d_left += d_period;
        return true;
    }

private:
    std::int64_t d_period, d_left;
};

// Samples by which a transmitter may fall behind the clock within a burst, with receivers waiting.
std::int64_t patience_of(const mock_state& state)
{
    return static_cast<std::int64_t>(state.args.cast<double>("patience", 0) * state.rate);
}

// Takes samples at the pace of the clock, through a buffer that can run dry.
class tx_stream : public uhd::tx_streamer
{
public:
    explicit tx_stream(std::shared_ptr<mock_state> state)
        : d_state(std::move(state)), d_air(d_state->args["air"]),
          d_stall(d_state->args, "underflow_every")
    {
    }

    std::size_t get_num_channels() const override { return 1; }
    std::size_t get_max_num_samps() const override { return packet_samples; }

    std::size_t send(const buffs_type& buffers,
                     std::size_t count,
                     const uhd::tx_metadata_t& metadata,
                     double /*timeout*/) override
    {
        // By packets, so that a fault's place does not depend on how much the scheduler hands over.
        const std::span samples(static_cast<const sample*>(buffers[0]), count);
        for (std::size_t sent = 0; sent < count; sent += packet_samples)
            send_packet(samples.subspan(sent, std::min(packet_samples, count - sent)));
        if (metadata.end_of_burst) {
            d_in_burst = false;
            d_air.unsent_from() = 0;
        }
        return count;
    }

    bool recv_async_msg(uhd::async_metadata_t& metadata, double timeout) override
    {
        return d_state->take_underflow(metadata, timeout);
    }
#if UHD_VERSION >= 4080000
    void post_output_action(const std::shared_ptr<uhd::rfnoc::action_info>& /*action*/,
                            std::size_t /*port*/) override
    {
    }
#endif

private:
    void send_packet(std::span<const sample> packet)
    {
        constexpr double latency = 0.2, depth = 0.4; // seconds: long, as a test machine may be busy
        const double rate = d_state->rate, most = air::capacity / 4.0 / rate;
        const auto now = static_cast<std::int64_t>(air::seconds() * rate);
        const bool stalls = d_stall.strikes_within(packet.size());
        const bool ran_dry = d_in_burst && (stalls || now > d_time + patience_of(*d_state));
        if (ran_dry) {
            ++d_state->unreported_underflows;
            d_time += packet_samples;
        }
        if (ran_dry || !d_in_burst)
            d_time =
                std::max(d_time, now + static_cast<std::int64_t>(std::min(latency, most) * rate));
        d_in_burst = true;

        d_air.unsent_from() = d_time;
        air::sleep_until(static_cast<double>(d_time) / rate - std::min(depth, most));
        d_air.write(d_time, packet, static_cast<float>(std::pow(10, d_state->tx_gain / 20)));
        d_time += std::ssize(packet);
        d_air.unsent_from() = d_time;
    }

    std::shared_ptr<mock_state> d_state;
    air d_air;
    recurring_fault d_stall;
    std::int64_t d_time = 0; // of the next sample
    bool d_in_burst = false;
};

// Gives what was on air, through a channel, at the pace of the clock.
class rx_stream : public uhd::rx_streamer
{
public:
    explicit rx_stream(std::shared_ptr<mock_state> state)
        : d_state(std::move(state)), d_air(d_state->args["air"]),
          d_overflow(d_state->args, "overflow_every"),
          d_channel(radio::parse_channel(d_state->args.get("channel", "sdr")),
                    d_state->args.cast<double>("sigma", 0.01),
                    std::stoull(d_state->args.get("seed", "0")))
    {
    }

    std::size_t get_num_channels() const override { return 1; }
    std::size_t get_max_num_samps() const override { return packet_samples; }

    void issue_stream_cmd(const uhd::stream_cmd_t& command) override
    {
        d_time = static_cast<std::int64_t>(air::seconds() * d_state->rate);
        d_streaming = command.stream_mode != uhd::stream_cmd_t::STREAM_MODE_STOP_CONTINUOUS;
    }

    std::size_t recv(const buffs_type& buffers,
                     std::size_t room,
                     uhd::rx_metadata_t& metadata,
                     double timeout,
                     bool /*one_packet*/) override
    {
        metadata.reset();
        if (!d_streaming) {
            air::sleep_until(air::seconds() + timeout);
            metadata.error_code = uhd::rx_metadata_t::ERROR_CODE_TIMEOUT;
            return 0;
        }
        const double rate = d_state->rate;
        const auto behind = static_cast<std::int64_t>(air::seconds() * rate) - d_time;
        const std::size_t count = std::min(room, packet_samples);
        if (behind > air::capacity / 2 || d_overflow.strikes_within(count)) {
            d_time += behind > air::capacity / 2 ? behind : std::int64_t{packet_samples};
            metadata.error_code = uhd::rx_metadata_t::ERROR_CODE_OVERFLOW;
            return 0;
        }
        metadata.has_time_spec = true;
        metadata.time_spec = static_cast<double>(d_time) / rate;

        d_received.lend({static_cast<sample*>(buffers[0]), count});
        while (d_received.room() > 0) {
            wait_for_air(d_time + std::int64_t{packet_samples});
            d_air.read(d_time, d_packet);
            d_time += packet_samples;
            d_channel.process(d_packet, d_received);
            d_received.drain();
        }
        return d_received.reclaim();
    }
#if UHD_VERSION >= 4080000
    void post_input_action(const std::shared_ptr<uhd::rfnoc::action_info>& /*action*/,
                           std::size_t /*port*/) override
    {
    }
#endif

private:
    void wait_for_air(std::int64_t until)
    {
        air::sleep_until(static_cast<double>(until) / d_state->rate);
        for (;; air::sleep_until(air::seconds() + 1e-3)) {
            const std::int64_t unsent = d_air.unsent_from();
            const auto now = static_cast<std::int64_t>(air::seconds() * d_state->rate);
            if (unsent == 0 || unsent >= until || now > unsent + patience_of(*d_state))
                return;
        }
    }

    std::shared_ptr<mock_state> d_state;
    air d_air;
    recurring_fault d_overflow;
    radio::waveform_channel d_channel;
    std::array<sample, packet_samples> d_packet;
    radio::output_queue<sample> d_received;
    std::atomic<std::int64_t> d_time = 0;
    std::atomic<bool> d_streaming = false;
};

} // namespace

bool mock_state::take_underflow(uhd::async_metadata_t& metadata, double timeout)
{
    if (unreported_underflows == 0) {
        air::sleep_until(air::seconds() + timeout);
        return false;
    }
    --unreported_underflows;
    metadata.channel = 0;
    metadata.has_time_spec = false;
    metadata.event_code = uhd::async_metadata_t::EVENT_CODE_UNDERFLOW;
    return true;
}

uhd::tx_streamer::sptr make_tx_stream(std::shared_ptr<mock_state> state)
{
    return std::make_shared<tx_stream>(std::move(state));
}

uhd::rx_streamer::sptr make_rx_stream(std::shared_ptr<mock_state> state)
{
    return std::make_shared<rx_stream>(std::move(state));
}

} // namespace gr::neurojscc::testing
