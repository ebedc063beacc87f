// SPDX-License-Identifier: GPL-3.0-or-later
// Times a link through the library's C++ interface, and prints a JSON object.
//
//   time_link MODEL SPIKES STEPS_A_CALL SECONDS [avx2]
//
// SPIKES is a file of examples of the model's length, with a byte for each input and step.
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/core/instruction_sets.h>
#include <gnuradio/neurojscc/link/coder.h>

#include <algorithm>
#include <chrono>
#include <iostream>

using namespace gr::neurojscc;
using bytes = std::span<const std::uint8_t>;

namespace {

double seconds_now()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

double percentile(std::vector<double>& values, std::size_t percent)
{
    const auto chosen = values.begin() + std::ssize(values) * percent / 100;
    std::ranges::nth_element(values, chosen);
    return *chosen;
}

void time_link(const std::shared_ptr<const link::model>& model,
               bytes spikes,
               std::size_t steps,
               double seconds)
{
    require(steps > 0 && model->steps() % steps == 0, "a call must be a whole part of an example");
    const std::size_t call = steps * model->inputs(), example = model->steps() * model->inputs();
    require(!spikes.empty() && spikes.size() % example == 0, "the spikes are not whole examples");
    auto encoder = link::coder::encoder(model, snn::precision::int8);
    auto decoder = link::coder::decoder(model, snn::precision::int8);
    radio::slot_channel channel(model->channel_config({}));
    std::vector<std::uint8_t> sent(steps * model->lanes()), received(sent.size()),
        outputs(steps * decoder.outputs());

    constexpr double sigma = 0.162; // flips one slot in a thousand, as the peer does
    std::vector<double> encoding;   // seconds, of each call
    const double start = seconds_now();
    double now = start;
    for (std::size_t at = 0; now - start < seconds; at += call) {
        if (at % example == 0) {
            encoder.reset(0, at / example);
            channel.reset(0, 0, at / example, sigma);
            decoder.reset(0, at / example);
        }
        encoder.process(spikes.subspan(at % spikes.size(), call), sent);
        encoding.push_back(seconds_now() - now);
        channel.transmit(sent, received);
        decoder.process(received, outputs);
        now = seconds_now();
    }
    std::cout << fmt::format(R"({{"steps_per_s": {}, "median_us": {}, "p99_us": {}}})",
                             static_cast<double>(encoding.size() * steps) / (now - start),
                             1e6 * percentile(encoding, 50), 1e6 * percentile(encoding, 99))
              << '\n';
}

} // namespace

int main(int count, char** arguments)
try {
    require(count >= 5, "usage: time_link MODEL SPIKES STEPS_A_CALL SECONDS [avx2]");
    require_between("the seconds", std::stod(arguments[4]), 1e-6, 3600);
    if (count > 5)
        limit_to_avx2();
    const mapped_file file(arguments[2]);
    time_link(std::make_shared<const link::model>(link::model::load(arguments[1])),
              {reinterpret_cast<const std::uint8_t*>(file.bytes().data()), file.bytes().size()},
              std::stoul(arguments[3]), std::stod(arguments[4]));
    return 0;
} catch (const std::exception& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
