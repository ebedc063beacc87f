// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <uhd/stream.hpp>

#include <atomic>

namespace gr::neurojscc::testing {

// What a mock device and its streams share.
struct mock_state {
    uhd::device_addr_t args;
    std::atomic<double> rate = 1e6;
    std::atomic<double> tx_gain = 0; // dB
    std::atomic<int> unreported_underflows = 0;

    bool take_underflow(uhd::async_metadata_t& metadata, double timeout);
};

uhd::tx_streamer::sptr make_tx_stream(std::shared_ptr<mock_state> state);
uhd::rx_streamer::sptr make_rx_stream(std::shared_ptr<mock_state> state);

} // namespace gr::neurojscc::testing
