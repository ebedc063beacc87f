// SPDX-License-Identifier: GPL-3.0-or-later
#include "qa_inputs.h"

#include <gnuradio/neurojscc/algorithms/art.h>
#include <gnuradio/neurojscc/algorithms/correlation.h>
#include <gnuradio/neurojscc/algorithms/lif.h>
#include <gnuradio/neurojscc/algorithms/similarity.h>

#include <numeric>

namespace gr::neurojscc::algorithms {
namespace {

using indices = std::vector<std::int32_t>;
using reals = std::vector<double>;

// Templates and queries: few values and so many ties, or bytes, or more than bytes can hold.
struct trial {
    std::size_t features, size, count;
    double reach;
    sample templates, queries;

    explicit trial(dice& chance)
        : features(chance.length(40)), size(chance.length(600)),
          count(chance.length(size > 70 ? 8 : 60)),
          reach(std::array{2.9, 127.9, 255.9, 30000.0}[chance.count(0, 3)]),
          templates(draw(chance, size)), queries(draw(chance, count))
    {
    }

    sample draw(dice& chance, std::size_t rows) const
    {
        item_type type = reach < 256 && chance.coin() ? item_type::uint8 : chance.type();
        if (size_of(type) == 1 && reach > (is_signed(type) ? 128 : 256))
            type = item_type::int16;
        return chance.between(type, rows * features, -reach - 0.5, reach);
    }

    template_bank bank() const { return {templates.view(), features}; }
    // A power of two that keeps a simulation to some hundred ticks.
    double resolution() const
    {
        return static_cast<double>(
            std::bit_ceil(static_cast<std::size_t>(reach * reach) * features / 64));
    }

    std::vector<std::pair<double, std::int32_t>> ranked(std::size_t query) const
    {
        std::vector<std::pair<double, std::int32_t>> all;
        for (std::size_t i = 0; i < size; ++i) {
            double sum = 0;
            for (std::size_t f = 0; f < features; ++f) {
                const double apart = static_cast<double>(templates.exact[i * features + f]) -
                                     static_cast<double>(queries.exact[query * features + f]);
                sum += apart * apart;
            }
            all.emplace_back(sum, i);
        }
        std::ranges::sort(all);
        return all;
    }
};

void similarity_property(dice& chance)
{
    const trial given(chance);
    similarity_circuit circuit(given.bank(), given.resolution());
    indices fast(given.count), slow(given.count);
    reals distances(given.count * given.size), again(distances.size());
    simulator simulated;
    expect(circuit.run(given.queries.view(), fast, distances) ==
               circuit.run(given.queries.view(), slow, again, &simulated),
           "the simulator's cost");
    expect(fast == slow && distances == again, "the simulator's answer");
    for (std::size_t query = 0; query < given.count; ++query) {
        const auto ranked = given.ranked(query);
        expect(fast[query] == ranked.front().second, "the nearest");
        for (const auto& [distance, index] : ranked)
            expect(distances[query * given.size + index] == distance, "the distance");
    }
}

void knn_property(dice& chance)
{
    const trial given(chance);
    const std::size_t k = chance.length(given.size);
    indices classes(given.size), fast(given.count), slow(given.count), nearest(given.count * k),
        again(nearest.size());
    std::ranges::generate(classes, [&] { return static_cast<std::int32_t>(chance.count(0, 3)); });
    reals distances(nearest.size());
    knn_circuit circuit(given.bank(), classes, {k, given.resolution()});
    simulator simulated;
    expect(circuit.run(given.queries.view(), {fast, nearest, distances}) ==
               circuit.run(given.queries.view(), {slow, again, distances}, &simulated),
           "the simulator's cost");
    expect(fast == slow && nearest == again, "the simulator's answer");
    for (std::size_t query = 0; query < given.count; ++query) {
        const auto ranked = given.ranked(query);
        std::array<int, 4> votes{};
        for (std::size_t i = 0; i < k; ++i) {
            expect(nearest[query * k + i] == ranked[i].second, "the neighbours");
            ++votes[classes[ranked[i].second]];
        }
        expect(fast[query] == std::ranges::max_element(votes) - votes.begin(), "the vote");
    }
}

// Clusters far from zero and at any scale, whose members single precision cannot all tell apart.
void near_tie_property(dice& chance)
{
    const std::size_t features = chance.length(150), size = chance.count(200, 1200),
                      k = chance.count(1, 4), count = chance.count(1, 60);
    const double scale = std::pow(10, chance.coin() ? 0 : chance.real(-45, 33)),
                 offset = chance.coin() ? 0 : 1000, spread = std::pow(10, chance.real(-9, 0));
    const std::size_t clusters = size / chance.count(1, 5);
    reals rows((size + count) * features);
    for (std::size_t i = 0; i < rows.size(); ++i)
        rows[i] = i < clusters * features
                      ? scale * (offset + chance.real(-1, 1))
                      : rows[i % (clusters * features)] + scale * spread * chance.real(-1, 1);
    const items queries = items(rows).slice(size * features, count * features);
    const template_bank bank(items(rows).slice(0, size * features), features);
    indices classes(size), voted(count), again(count), nearest(count * k);
    std::iota(classes.begin(), classes.end(), 0);
    reals distances(nearest.size()), all(count * size);
    knn_circuit circuit(bank, classes, {k, scale * scale / 1e6});
    expect(circuit.run(queries, {voted, nearest, distances}) == circuit.run(queries, {again}) &&
               voted == again,
           "the same without the neighbours");
    similarity_circuit(bank).run(queries, again, all);
    for (std::size_t i = 0; i < nearest.size(); ++i) {
        const auto row = std::span(all).subspan(i / k * size, size);
        const auto least = std::ranges::min_element(row);
        expect(nearest[i] == least - row.begin() && distances[i] == *least, "the neighbours");
        *least = INFINITY;
    }
}

void art_property(dice& chance)
{
    art_circuit::config config{.features = chance.length(30),
                               .vigilance = static_cast<double>(chance.count(1, 40)),
                               .learning_rate = chance.coin() ? 1 : chance.real(0, 1),
                               .max_categories = chance.length(200),
                               .full_scale = 4};
    if (chance.coin()) {
        config.kind = art_circuit::mode::fuzzy;
        config.vigilance = static_cast<double>(chance.count(0, 16)) / 16;
        config.choice = chance.coin() ? 1e-10 : 0.5;
    }
    const std::size_t count = chance.length(200);
    const sample inputs = chance.between(chance.type(), count * config.features, 0, 4);
    art_circuit quick(config), plain(config);
    for (const bool learn : {true, false}) {
        indices fast(count), slow(count);
        std::vector<std::uint8_t> novel(count), again(count);
        simulator simulated;
        expect(quick.run(inputs.view(), learn, fast, novel) ==
                   plain.run(inputs.view(), learn, slow, again, &simulated),
               "the simulator's cost");
        expect(fast == slow && novel == again && quick.templates() == plain.templates(),
               "the simulator's answer");
    }
    expect(quick.categories() <= config.max_categories, "the cap");
}

void lif_property(dice& chance)
{
    const trial given(chance);
    const double usual = given.reach * given.reach * static_cast<double>(given.features);
    // Whole thresholds with no leak are met exactly, where a closed form is most easily a tick out.
    const lif_circuit::config config{
        std::ceil(usual * chance.real(0.1, 4)),
        std::array{0.0, 0.0, 0.5, 1.0, chance.real(0, 0.1)}[chance.count(0, 4)],
        chance.length(300)};
    lif_circuit circuit(given.bank(), {chance.coin() ? 0 : config.threshold / 10}, config);
    indices fast(given.count * given.size), slow(fast.size());
    simulator simulated;
    expect(circuit.run(given.queries.view(), fast) ==
               circuit.run(given.queries.view(), slow, &simulated),
           "the simulator's cost");
    expect(fast == slow, "the simulator's answer");
}

// Currents that reach the threshold at some tick to within a few roundings, or only in the limit.
void lif_edge_property(dice& chance)
{
    const std::array leaks{0.0, 1e-17, 1e-12, 1e-4, 0.1, 0.5, 1.0, chance.real(0, 1)};
    const lif_circuit::config config{std::exp(chance.real(-9, 9)), leaks[chance.count(0, 7)],
                                     chance.length(3000)};
    reals currents{0, 1e-320, 1e38, -1e38, config.threshold * config.leak};
    double gain = 0;
    for (std::size_t tick = 0; tick <= config.max_ticks; ++tick) {
        gain = (1 - config.leak) * gain + 1;
        const double nudge = chance.real(-1, 1) * std::pow(10, chance.real(-17, -4));
        if (tick + 2 >= config.max_ticks || chance.count(0, config.max_ticks) < 60)
            currents.push_back(config.threshold / gain * (1 + nudge));
    }
    // Beside it come inputs that fire nothing, so that single precision gets its turn.
    currents.erase(currents.begin() + 2, currents.begin() + (chance.coin() ? 4 : 2));
    reals inputs(chance.coin() ? 1 : 48, -1);
    inputs.front() = 1;
    lif_circuit circuit({currents, 1}, {0}, config);
    indices fast(inputs.size() * currents.size()), slow(currents.size());
    simulator simulated;
    const report cost = circuit.run(inputs, fast);
    expect((circuit.run(reals{1}, slow, &simulated) == cost || inputs.size() > 1) &&
               std::ranges::equal(std::span(fast).first(slow.size()), slow),
           "the simulator's latencies");
}

// A batch is first solved in single precision, and one input alone never is.
void lif_batch_property(dice& chance)
{
    const std::size_t features = chance.length(100), size = chance.length(600), count = 50;
    const double scale = std::pow(10, chance.coin() ? 0 : chance.real(-30, 30));
    const std::array leaks{0.0, 1e-12, 1e-4, 0.05, chance.real(0, 1)};
    const lif_circuit::config config{scale * chance.real(0.1, 50), leaks[chance.count(0, 4)],
                                     chance.length(3000)};
    const sample weights = chance.between(item_type::float64, size * features, -1, 1),
                 inputs = chance.between(item_type::float64, count * features, -scale, scale);
    lif_circuit together({weights.view(), features}, {scale * chance.real(-1, 1)}, config);
    lif_circuit alone = together;
    indices fast(count * size), slow(fast.size());
    report cost;
    for (std::size_t i = 0; i < count; ++i)
        cost += alone.run(inputs.view().row(i, features), std::span(slow).subspan(i * size, size));
    expect(together.run(inputs.view(), fast) == cost && fast == slow, "the latencies");
}

reals plain_correlation(const sample& f, const sample& g, extent size, extent reach)
{
    const std::size_t width = 2 * reach.columns + 1;
    reals surface((2 * reach.rows + 1) * width);
    for (std::size_t m = 0; m < size.area(); ++m)
        for (std::size_t n = 0; n < surface.size(); ++n) {
            const std::size_t row = m / size.columns + n / width - reach.rows;
            const std::size_t column = m % size.columns + n % width - reach.columns;
            if (row < size.rows && column < size.columns)
                surface[n] +=
                    static_cast<double>(f.exact[m] * g.exact[row * size.columns + column]);
        }
    return surface;
}

void correlation_property(dice& chance)
{
    const extent size = chance.coin() ? extent{1, chance.length(300)}
                                      : extent{chance.length(12), chance.length(40)};
    const extent reach{chance.count(0, size.rows - 1),
                       chance.count(0, std::min<std::size_t>(size.columns - 1, 20))};
    const item_type type = chance.coin() ? item_type::uint8 : chance.type();
    const double high = chance.coin() ? 1.9 : is_signed(type) ? 127.9 : 255.9;
    const sample f = chance.between(type, size.area(), -high, high),
                 g = chance.between(type, size.area(), -high, high);
    correlation_circuit circuit({size, reach, chance.coin()});
    std::array<correlation_circuit::peak, 1> fast, slow;
    reals surface(circuit.shifts().area()), again(surface.size());
    simulator simulated;
    expect(circuit.run(f.view(), g.view(), fast, surface) ==
               circuit.run(f.view(), g.view(), slow, again, &simulated),
           "the simulator's cost");
    // Sums of fractions depend on their order in the last bits.
    const double slack = is_float(type) ? 1e-7 : 0;
    const auto close = [slack](double a, double b) { return std::abs(a - b) <= slack; };
    expect(std::ranges::equal(surface, again, close), "the simulator's correlation");
    expect(fast[0].down == slow[0].down && fast[0].right == slow[0].right, "the simulator's peak");
    if (!circuit.settings().subtract_mean)
        expect(std::ranges::equal(surface, plain_correlation(f, g, size, reach), close),
               "the correlation");
}

// Searches wide enough for transforms. Whole numbers must come out exactly, in floats too.
void wide_search_property(dice& chance)
{
    const extent size = chance.coin() ? extent{1, chance.count(600, 1500)}
                                      : extent{chance.count(12, 30), chance.count(12, 36)};
    const extent reach{chance.count(size.rows / 3, size.rows - 1),
                       chance.count(size.columns / 3, size.columns - 1)};
    const item_type type =
        std::array{item_type::uint8, item_type::int16, item_type::int32}[chance.count(0, 2)];
    const double high = chance.coin() ? 1.1 : std::min(1e6, std::pow(180.0, size_of(type)));
    const sample f = chance.between(type, size.area(), -high, high),
                 g = chance.between(type, size.area(), -high, high);
    const reals expected = plain_correlation(f, g, size, reach);
    reals surface(expected.size());
    std::array<correlation_circuit::peak, 1> peak;
    correlation_circuit circuit({size, reach});
    circuit.run(f.view(), g.view(), peak, surface);
    expect(surface == expected, "the correlation of integers");
    if (high < 200) {
        circuit.run(reals(f.exact.begin(), f.exact.end()), reals(g.exact.begin(), g.exact.end()),
                    peak, surface);
        expect(surface == expected, "the correlation of whole floats");
    }
}

} // namespace

class qa_templates : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_templates);
    CPPUNIT_TEST(the_nearest_template_fires_first);
    CPPUNIT_TEST(the_first_k_spikes_vote);
    CPPUNIT_TEST(art_learns_as_in_the_simulator);
    CPPUNIT_TEST(latencies_are_the_simulators);
    CPPUNIT_TEST(detectors_hold_the_correlation);
    CPPUNIT_TEST(the_largest_sums_of_bytes_do_not_wrap);
    CPPUNIT_TEST_SUITE_END();

    static void the_nearest_template_fires_first() { check_property(similarity_property); }
    static void the_first_k_spikes_vote()
    {
        check_property(knn_property);
        check_property(near_tie_property);
    }
    static void art_learns_as_in_the_simulator() { check_property(art_property); }
    static void latencies_are_the_simulators()
    {
        check_property(lif_property);
        check_property(lif_edge_property);
        check_property(lif_batch_property);
    }
    static void detectors_hold_the_correlation()
    {
        check_property(correlation_property);
        check_property(wide_search_property);
    }

    static void the_largest_sums_of_bytes_do_not_wrap()
    {
        testing::for_each_instruction_set([] {
            for (const std::size_t length : {32768, 32769, 100000}) {
                const std::vector<std::uint8_t> dark(length, 0), bright(length, 255);
                const double expected = 255.0 * 255 * static_cast<double>(length);
                indices nearest(1);
                reals sum(1);
                for (const bool swapped : {false, true}) {
                    similarity_circuit({swapped ? dark : bright, length})
                        .run(swapped ? bright : dark, nearest, sum);
                    CPPUNIT_ASSERT_EQUAL(expected, sum.front());
                }
                std::array<correlation_circuit::peak, 1> peak;
                correlation_circuit({.size = {1, length}}).run(bright, bright, peak, sum);
                CPPUNIT_ASSERT_EQUAL(expected, sum.front());
            }
        });
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_templates);

} // namespace gr::neurojscc::algorithms
