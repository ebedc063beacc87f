// SPDX-License-Identifier: GPL-3.0-or-later
// A USRP that UHD makes for the arguments type=mock,air=FILE. Devices that name the same file hear
// each other. Further arguments:
//
//   channel, sigma, seed   the receiver's channel preset (sdr), noise (0.01) and seed
//   overflow_every         samples after which the receiver drops a packet
//   underflow_every        samples after which the transmitter stalls for a packet

#include "testing/mock_usrp/air.h"
#include "testing/mock_usrp/streams.h"

#include <uhd/device.hpp>
#include <uhd/types/ranges.hpp>
#include <uhd/types/sensors.hpp>
#include <uhd/usrp/subdev_spec.hpp>
#include <uhd/utils/static.hpp>

namespace gr::neurojscc::testing {
namespace {

class mock_usrp : public uhd::device
{
public:
    explicit mock_usrp(const uhd::device_addr_t& args)
    {
        d_state->args = args;
        _type = USRP;
        _tree = uhd::property_tree::make();
        add<std::string>("/name", "mock");
        add<std::string>(board / "name", "mock");
        add(board / "tick_rate", 200e6);
        add(board / "sensors/ref_locked", uhd::sensor_value_t("Ref", true, "locked", "unlocked"));
        for (const std::string source : {"clock_source", "time_source"})
            add_choice(board / source, {"internal"});
        for (const bool whole : {false, true})
            _tree->create<uhd::time_spec_t>(board / "time" / (whole ? "pps" : "now"))
                .set_publisher(
                    [whole] { return whole ? std::floor(air::seconds()) : air::seconds(); });
        add_direction("rx");
        add_direction("tx");
    }

    uhd::rx_streamer::sptr get_rx_stream(const uhd::stream_args_t& /*args*/) override
    {
        return make_rx_stream(d_state);
    }
    uhd::tx_streamer::sptr get_tx_stream(const uhd::stream_args_t& /*args*/) override
    {
        return make_tx_stream(d_state);
    }
    bool recv_async_msg(uhd::async_metadata_t& metadata, double timeout) override
    {
        return d_state->take_underflow(metadata, timeout);
    }

private:
    template <class T>
    void add(const uhd::fs_path& path, const T& value)
    {
        _tree->create<T>(path).set(value);
    }

    uhd::property<double>& add_range(const uhd::fs_path& path, double lowest, double highest)
    {
        add(path / "range", uhd::meta_range_t(lowest, highest));
        return _tree->create<double>(path / "value")
            .set_coercer([=](double value) { return std::clamp(value, lowest, highest); })
            .set(0);
    }

    void add_choice(const uhd::fs_path& path, const std::vector<std::string>& options)
    {
        add(path / "options", options);
        add(path / "value", options[0]);
    }

    void add_direction(const std::string& way)
    {
        add(board / (way + "_subdev_spec"), uhd::usrp::subdev_spec_t("A:0"));
        add(board / (way + "_codecs/A/gains"), 0);
        const auto dsp = board / (way + "_dsps/0");
        add_range(dsp / "freq", -100e6, 100e6);
        add_range(dsp / "rate", 200e3, 61.44e6).add_coerced_subscriber([this](double rate) {
            d_state->rate = rate;
        });

        const auto front = board / "dboards/A" / (way + "_frontends/0");
        add<std::string>(front / "name", "mock");
        add<std::string>(front / "connection", "IQ");
        add(front / "use_lo_offset", false);
        add(front / "sensors/lo_locked", uhd::sensor_value_t("LO", true, "locked", "unlocked"));
        add_choice(front / "antenna", {"TX/RX", "RX2"});
        add_range(front / "freq", 70e6, 6e9);
        add_range(front / "bandwidth", 56e6, 56e6);
        auto& gain = add_range(front / "gains/PGA", 0, 60);
        if (way == "tx")
            gain.add_coerced_subscriber([this](double db) { d_state->tx_gain = db; });
    }

    static inline const uhd::fs_path board{"/mboards/0"};
    std::shared_ptr<mock_state> d_state = std::make_shared<mock_state>();
};

} // namespace

UHD_STATIC_BLOCK(register_mock_usrp)
{
    uhd::device::register_device(
        [](const uhd::device_addr_t& hint) {
            return hint.get("type", "") == "mock" ? uhd::device_addrs_t{hint}
                                                  : uhd::device_addrs_t{};
        },
        [](const uhd::device_addr_t& args) { return std::make_shared<mock_usrp>(args); },
        uhd::device::USRP);
}

} // namespace gr::neurojscc::testing
