// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Choosing a front end from training examples.

#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/events/dataset.h>

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::events {

class survey
{
public:
    survey(std::vector<const example*> examples,
           const front_end_options& wishes,
           const read_options& reading,
           std::size_t threads)
        : wishes(wishes), reading(reading), d_examples(std::move(examples)), d_pool(threads)
    {
    }

    // What `measure` gives for each of at most `most` examples, spread evenly over the set.
    template <class Measure>
    auto collect(std::size_t most, const Measure& measure)
    {
        const std::size_t count = std::min(most, d_examples.size());
        std::vector<std::invoke_result_t<Measure, const recording&>> results(count);
        d_pool.run(count, [&](std::size_t i, std::size_t /*worker*/) {
            results[i] = measure(d_examples[i * d_examples.size() / count]->open());
        });
        return results;
    }

    static constexpr std::size_t everything = -1;
    // Enough for a statistic. It is prime, so that it does not keep step with the classes.
    static constexpr std::size_t sample = 67;

    const front_end_options& wishes;
    const read_options& reading;

private:
    std::vector<const example*> d_examples;
    thread_pool d_pool;
};

template <class T>
T quantile(std::vector<T> values, double share)
{
    const auto at = values.begin() + std::lround(share * (values.size() - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
}

// A few long recordings should not make the steps coarse for all the others.
constexpr double covered_share = 0.9;

front_end choose_event_binning(survey& examples, bool sensor_is_stated);
front_end choose_delta_coding(survey& examples);

} // namespace gr::neurojscc::events
