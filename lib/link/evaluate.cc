// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/evaluate.h>

#include "link/separate.h"

namespace gr::neurojscc::link {
namespace {

constexpr std::size_t examples_per_heartbeat = 256;

// One thread's copy of the link.
struct station {
    std::vector<coder> encoders;
    std::optional<coder> decoder;
    std::optional<separate_link> separate; // in place of both
    radio::slot_channel channel;
    std::vector<std::uint8_t> input{}, sent{}, received{}, output{};
};

class experiment
{
public:
    experiment(const std::shared_ptr<const model>& link,
               const spike_set& examples,
               const evaluation_options& options,
               thread_pool& pool)
        : d_link(*link), d_examples(examples), d_options(options), d_pool(pool)
    {
        require(examples.size() > 0, "there are no examples");
        require(examples.shape.size() == link->inputs(),
                "the model takes {} inputs, but the data has {}", link->inputs(),
                examples.shape.size());
        std::vector<coder> encoders;
        std::optional<coder> decoder;
        std::optional<separate_link> separate;
        if (is_separate(link->scheme)) {
            require(examples.steps == link->steps(), "the model takes {} steps, not {}",
                    link->steps(), examples.steps);
            separate.emplace(*link, options.weights);
        } else {
            for (int index = 0; index < std::ssize(link->transmitters) || index == 0; ++index)
                encoders.push_back(coder::encoder(link, options.weights, index, true));
            decoder.emplace(coder::decoder(link, options.weights, true));
        }
        for (std::size_t worker = 0; worker < pool.size(); ++worker) {
            auto& own = d_stations.emplace_back(
                station{encoders, decoder, separate,
                        radio::slot_channel(link->channel_config(options.channel))});
            own.input.resize(examples.steps * link->inputs());
            own.sent.resize(slots() * std::max<std::size_t>(1, encoders.size()));
            own.received.resize(slots());
            own.output.resize(examples.steps * link->classes.size());
        }
        d_sent.resize(examples.size());
    }

    // Encodes every example, and returns the density.
    double send(std::uint64_t draw)
    {
        for_each_example([&](std::size_t example, station& own) {
            d_examples.examples[example].unpack(own.input);
            if (own.separate)
                own.separate->codes().send(own.input, own.sent);
            for (std::size_t i = 0; i < own.encoders.size(); ++i) {
                own.encoders[i].reset(d_options.seed, example, draw);
                own.encoders[i].process(own.input,
                                        std::span(own.sent).subspan(i * slots(), slots()));
            }
            d_sent[example] = spike_raster(slots(), own.sent);
        });
        double pulses = 0;
        for (const auto& raster : d_sent)
            pulses += static_cast<double>(raster.count());
        return pulses / static_cast<double>(slots() * d_sent.size());
    }

    // Returns each example's leading class after each step.
    std::vector<std::vector<int>> receive(std::uint64_t draw, double sigma)
    {
        std::vector<std::vector<int>> leaders(d_sent.size());
        for_each_example([&](std::size_t example, station& own) {
            d_sent[example].unpack(own.sent);
            std::vector<std::span<const std::uint8_t>> signals(own.sent.size() / slots());
            for (std::size_t i = 0; i < signals.size(); ++i)
                signals[i] = std::span(own.sent).subspan(i * slots(), slots());
            own.channel.reset(d_options.seed, draw, example, sigma);
            own.channel.transmit(signals, own.received);
            if (own.separate) {
                leaders[example] = own.separate->classify(
                    own.received, example_key(d_options.seed, stage::decoder, draw, example));
            } else if (own.decoder) {
                own.decoder->reset(d_options.seed, example, draw);
                own.decoder->process(own.received, own.output);
                rate_decoder decision(d_link.classes.size());
                decision.add(own.output);
                leaders[example] = decision.leaders();
            }
        });
        return leaders;
    }

    void count_operations(evaluation& result) const
    {
        std::uint64_t encoding = 0, decoding = 0;
        for (const auto& own : d_stations) {
            for (const auto& encoder : own.encoders)
                encoding += encoder.operations();
            if (const auto& decoder = own.decoder)
                decoding += decoder->operations();
            if (const auto& separate = own.separate) {
                encoding += separate->codes().sending_operations();
                decoding +=
                    separate->codes().receiving_operations() + separate->classifier_operations();
            }
        }
        const auto passes = static_cast<double>(d_sent.size() * d_options.draws);
        result.encoder_operations = static_cast<double>(encoding) / passes;
        result.decoder_operations = static_cast<double>(decoding) / passes;
    }

private:
    std::size_t slots() const { return d_examples.steps * d_link.lanes(); }

    void for_each_example(const std::function<void(std::size_t, station&)>& job)
    {
        for (std::size_t first = 0; first < d_sent.size(); first += examples_per_heartbeat) {
            d_pool.run(
                std::min(examples_per_heartbeat, d_sent.size() - first),
                [&](std::size_t i, std::size_t worker) { job(first + i, d_stations[worker]); });
            d_options.heartbeat();
        }
    }

    const model& d_link;
    const spike_set& d_examples;
    const evaluation_options& d_options;
    thread_pool& d_pool;
    std::vector<station> d_stations;
    std::vector<spike_raster> d_sent; // [transmitters, slots]
};

} // namespace

evaluation evaluate(const std::shared_ptr<const model>& link,
                    const spike_set& examples,
                    const evaluation_options& options,
                    thread_pool& pool)
{
    require_between("the number of draws", static_cast<double>(options.draws), 1, 1e6);
    link->sigma(options.snr_db); // refuses a bad SNR before any work
    experiment trial(link, examples, options, pool);
    const auto sigma_for = [&](double density) {
        return link->scheme == scheme::ideal ? 0 : noise_sigma(density, options.snr_db);
    };
    evaluation result;
    for (std::uint64_t draw = 0; draw < options.draws; ++draw) {
        const double density = trial.send(draw);
        const auto leaders = trial.receive(draw, sigma_for(density));
        for (std::size_t i = 0; i < leaders.size(); ++i) {
            result.scores.add(examples.labels[i], leaders[i]);
            if (draw == 0)
                result.decisions.push_back(leaders[i].back());
        }
        result.density += density / static_cast<double>(options.draws);
    }
    result.sigma = sigma_for(result.density);
    trial.count_operations(result);
    return result;
}

double measure_density(const std::shared_ptr<const model>& link,
                       const spike_set& examples,
                       const evaluation_options& options,
                       thread_pool& pool)
{
    return experiment(link, examples, options, pool).send(0);
}

} // namespace gr::neurojscc::link
