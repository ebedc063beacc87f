// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/evaluate.h>

#include "link/separate.h"

namespace gr::neurojscc::link {
namespace {

constexpr std::size_t examples_per_heartbeat = 256;

std::span<std::uint8_t> part(std::span<std::uint8_t> all, std::size_t index, std::size_t size)
{
    return all.subspan(index * size, size);
}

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
        for (std::size_t worker = 0; worker < pool.size(); ++worker)
            d_stations.push_back({encoders, decoder, separate,
                                  radio::slot_channel(link->channel_config(options.channel))});
        for (const auto& encoder : encoders)
            d_team_size = std::max(d_team_size, encoder.team_size());
        if (decoder)
            d_team_size = std::max(d_team_size, decoder->team_size());
        d_sent.resize(examples.size() * transmitters());
    }

    // Encodes every example, and returns the density.
    double send(std::uint64_t draw)
    {
        for_each_team([&](std::size_t first, std::size_t count, station& own) {
            const std::size_t given = d_examples.steps * d_link.inputs();
            own.input.resize(count * given);
            for (std::size_t m = 0; m < count; ++m)
                d_examples.examples[first + m].unpack(part(own.input, m, given));
            own.sent.resize(count * slots());
            for (std::size_t i = 0; i < transmitters(); ++i) {
                if (own.separate) {
                    own.separate->codes().send(own.input, own.sent);
                } else {
                    own.encoders[i].process({d_options.seed, first, draw, count}, own.input,
                                            own.sent);
                }
                for (std::size_t m = 0; m < count; ++m)
                    d_sent[(first + m) * transmitters() + i] =
                        spike_raster(slots(), part(own.sent, m, slots()));
            }
        });
        double pulses = 0;
        for (const auto& raster : d_sent)
            pulses += static_cast<double>(raster.count());
        return pulses / static_cast<double>(slots() * d_examples.size());
    }

    // Returns each example's leading class after each step.
    std::vector<std::vector<int>> receive(std::uint64_t draw, double sigma)
    {
        std::vector<std::vector<int>> leaders(d_examples.size());
        for_each_team([&](std::size_t first, std::size_t count, station& own) {
            own.received.resize(count * slots());
            for (std::size_t m = 0; m < count; ++m) {
                own.channel.reset(d_options.seed, draw, first + m, sigma);
                own.channel.transmit(signals_of(first + m, own.sent),
                                     part(own.received, m, slots()));
            }
            if (own.separate) {
                leaders[first] = own.separate->classify(
                    own.received, example_key(d_options.seed, stage::decoder, draw, first));
            } else if (own.decoder) {
                const std::size_t outputs = d_examples.steps * d_link.classes.size();
                own.output.resize(count * outputs);
                own.decoder->process({d_options.seed, first, draw, count}, own.received,
                                     own.output);
                for (std::size_t m = 0; m < count; ++m) {
                    rate_decoder decision(d_link.classes.size());
                    decision.add(part(own.output, m, outputs));
                    leaders[first + m] = decision.leaders();
                }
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
        const auto passes = static_cast<double>(d_examples.size() * d_options.draws);
        result.encoder_operations = static_cast<double>(encoding) / passes;
        result.decoder_operations = static_cast<double>(decoding) / passes;
    }

private:
    std::size_t slots() const { return d_examples.steps * d_link.lanes(); }

    std::size_t transmitters() const
    {
        return std::max<std::size_t>(1, d_link.transmitters.size());
    }

    std::vector<std::span<const std::uint8_t>> signals_of(std::size_t example,
                                                          std::vector<std::uint8_t>& store) const
    {
        store.resize(transmitters() * slots());
        std::vector<std::span<const std::uint8_t>> signals;
        for (std::size_t i = 0; i < transmitters(); ++i) {
            d_sent[example * transmitters() + i].unpack(part(store, i, slots()));
            signals.emplace_back(part(store, i, slots()));
        }
        return signals;
    }

    // Calls job(first example, how many, station).
    void for_each_team(const std::function<void(std::size_t, std::size_t, station&)>& job)
    {
        for (std::size_t first = 0; first < d_examples.size(); first += examples_per_heartbeat) {
            d_pool.run_in_groups(std::min(examples_per_heartbeat, d_examples.size() - first),
                                 d_team_size,
                                 [&](std::size_t i, std::size_t count, std::size_t worker) {
                                     job(first + i, count, d_stations[worker]);
                                 });
            d_options.heartbeat();
        }
    }

    const model& d_link;
    const spike_set& d_examples;
    const evaluation_options& d_options;
    thread_pool& d_pool;
    std::vector<station> d_stations;
    std::vector<spike_raster> d_sent; // by example, then transmitter
    std::size_t d_team_size = 1;      // and so it stays for separate coding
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
