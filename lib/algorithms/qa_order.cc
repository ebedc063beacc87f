// SPDX-License-Identifier: GPL-3.0-or-later
#include "qa_inputs.h"

#include <gnuradio/neurojscc/algorithms/median_filter.h>
#include <gnuradio/neurojscc/algorithms/order.h>

#include <numeric>

namespace gr::neurojscc::algorithms {
namespace {

using testing::assert_refused;
using indices = std::vector<std::int32_t>;
using goal = extremum_circuit::goal;

indices stable_order(std::span<const long double> values, bool descending = true)
{
    indices order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](auto a, auto b) {
        return descending ? values[a] > values[b] : values[a] < values[b];
    });
    return order;
}

long double middle_of(std::vector<long double> values)
{
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::ranges::nth_element(values, middle);
    return *middle;
}

// A few vectors, under the exact code or one with a range and any number of digits.
struct trial {
    order_config config;
    std::size_t rows;
    sample input;

    trial(dice& chance, std::size_t length)
        : config{length, chance.type()},
          rows(chance.count(1, length <= 130 && chance.coin() ? 40 : 3)),
          input(chance.values(config.type, rows * length))
    {
        if (!is_float(config.type) && chance.count(0, 2) == 0) {
            config.code = {.levels = chance.count(1, 120),
                           .digits = static_cast<int>(chance.count(0, 3))};
            config.code.low = is_signed(config.type)
                                  ? -std::floor(static_cast<double>(config.code.levels) / 2)
                                  : 7;
            input = chance.between(config.type, rows * length, config.code.low,
                                   config.code.low + static_cast<double>(config.code.levels - 1));
        } else if (size_of(config.type) == 2) {
            config.code.digits = static_cast<int>(chance.count(length > 9 ? 2 : 1, 3));
        }
    }

    std::span<const long double> row(std::size_t index) const
    {
        return std::span(input.exact).subspan(index * config.length, config.length);
    }

    // Runs the fast path, and the simulator too if that is quick, and checks the picked values.
    template <class Circuit>
    indices run(Circuit circuit, std::size_t width, std::size_t longest_simulated) const
    {
        indices fast(rows * width), slow(fast.size());
        sample picked(config.type, fast.size());
        const report cost = circuit.run(input.view(), fast, picked.bytes.data());
        picked.read();
        for (std::size_t i = 0; i < fast.size(); ++i)
            expect(picked.exact[i] == row(i / width)[fast[i]], "the value is the one at the index");
        if (simulator simulated; config.length <= longest_simulated) {
            expect(circuit.run(input.view(), slow, nullptr, &simulated) == cost,
                   "the simulator's cost");
            expect(slow == fast, "the simulator's answer");
        }
        return fast;
    }
};

void extremum_property(dice& chance)
{
    const trial given(chance, chance.count(0, 3) ? chance.length(chance.coin() ? 5000 : 40000)
                                                 : std::size_t{1} << chance.count(1, 6));
    const bool greatest = chance.coin();
    const std::size_t neurons = chance.coin() ? 0 : chance.count(2, given.config.length + 2);
    const indices winners =
        given.run(extremum_circuit(greatest ? goal::greatest : goal::least, given.config, neurons),
                  1, neurons ? 400 : 40000);
    for (std::size_t row = 0; row < given.rows; ++row)
        expect(winners[row] == stable_order(given.row(row), greatest).front(), "the first extreme");
}

void sort_property(dice& chance)
{
    const trial given(chance, chance.length(9000));
    const indices order = given.run(sort_circuit(given.config), given.config.length, 2500);
    for (std::size_t row = 0; row < given.rows; ++row)
        expect(std::ranges::equal(
                   std::span(order).subspan(row * given.config.length, given.config.length),
                   stable_order(given.row(row))),
               "std::stable_sort's order");
}

void median_property(dice& chance)
{
    const trial given(chance, chance.length(5000) | 1);
    const indices middles = given.run(median_circuit(given.config), 1, 130);
    for (std::size_t row = 0; row < given.rows; ++row) {
        const auto values = given.row(row);
        expect(values[middles[row]] == middle_of({values.begin(), values.end()}),
               "std::nth_element's value");
        expect(middles[row] == stable_order(values)[values.size() / 2], "the stable middle");
    }
}

std::vector<long double>
window_at(const sample& image, extent size, extent window, std::size_t pixel)
{
    const auto clamped = [](std::size_t place, std::size_t half, std::size_t count) {
        return std::clamp(place, half, half + count - 1) - half;
    };
    std::vector<long double> values;
    values.reserve(window.area());
    for (std::size_t i = 0; i < window.area(); ++i)
        values.push_back(image.exact[clamped(pixel / size.columns + i / window.columns,
                                             window.rows / 2, size.rows) *
                                         size.columns +
                                     clamped(pixel % size.columns + i % window.columns,
                                             window.columns / 2, size.columns)]);
    return values;
}

void filter_property(dice& chance)
{
    const std::array<extent, 5> windows{{{3, 3},
                                         {5, 5},
                                         {1, chance.odd(200)},
                                         {chance.odd(9), chance.odd(9)},
                                         {13, chance.odd(21)}}};
    const extent window = windows[chance.count(0, 4)];
    const extent size =
        std::array<extent, 3>{{{chance.length(20), chance.length(70)},
                               {chance.count(5, 14), chance.count(64, 140)},
                               {2, chance.count(500, 4200)}}}[chance.count(0, 4) / 2];
    const sample image =
        chance.values(chance.coin() ? item_type::uint8 : chance.type(), size.area());
    sample filtered(image.type, size.area());
    median_filter({window, image.type}).run(image.view(), size, filtered.bytes.data());
    filtered.read();
    const std::size_t step = size.area() * window.area() > 200000 ? 7 : 1;
    for (std::size_t pixel = chance.count(0, step - 1); pixel < size.area(); pixel += step)
        expect(filtered.exact[pixel] == middle_of(window_at(image, size, window, pixel)),
               "the window's median");
}

void stream_property(dice& chance)
{
    const std::size_t window = chance.length(150) | 1, length = chance.length(2500);
    const sample stream = chance.values(chance.type(), length);
    sample filtered(stream.type, length);
    running_median filter(window, stream.type);
    for (std::size_t done = 0, piece = 0; done < length; done += piece) {
        piece = chance.coin() ? length - done : chance.length(length - done);
        filter.run(stream.view().slice(done, piece), &filtered.bytes[done * size_of(stream.type)]);
    }
    filtered.read();
    std::vector<long double> latest(window, stream.exact.front());
    for (std::size_t i = 0; i < length; ++i) {
        latest[i % window] = stream.exact[i];
        expect(filtered.exact[i] == middle_of(latest), "the median of the latest samples");
    }
}

} // namespace

class qa_order : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_order);
    CPPUNIT_TEST(the_first_spike_is_the_first_extreme);
    CPPUNIT_TEST(the_sort_is_stable_and_descending);
    CPPUNIT_TEST(the_median_is_the_middle_value);
    CPPUNIT_TEST(each_pixel_gets_its_windows_median);
    CPPUNIT_TEST(a_stream_may_come_in_any_pieces);
    CPPUNIT_TEST(only_winners_of_the_high_digit_race_again);
    CPPUNIT_TEST(invalid_values_are_refused_or_counted);
    CPPUNIT_TEST(a_nan_anywhere_in_a_long_race_fires_last);
    CPPUNIT_TEST(a_simulation_that_is_too_large_is_refused);
    CPPUNIT_TEST_SUITE_END();

    static void the_first_spike_is_the_first_extreme() { check_property(extremum_property); }
    static void the_sort_is_stable_and_descending() { check_property(sort_property); }
    static void the_median_is_the_middle_value() { check_property(median_property); }
    static void each_pixel_gets_its_windows_median() { check_property(filter_property); }
    static void a_stream_may_come_in_any_pieces() { check_property(stream_property); }

    static void only_winners_of_the_high_digit_race_again()
    {
        extremum_circuit circuit(goal::greatest,
                                 {2, item_type::int32, {.levels = 100, .digits = 2}});
        simulator simulated;
        indices winner(1), value(1);
        const report cost = circuit.run(indices{19, 21}, winner, value.data(), &simulated);
        CPPUNIT_ASSERT_EQUAL(21, value.front());
        CPPUNIT_ASSERT(cost == (report{2, (10 - 2) + (10 - 1), 2}));
    }

    static void invalid_values_are_refused_or_counted()
    {
        testing::for_each_instruction_set([] {
            const std::vector<float> values{NAN, 300, 5, -4, 9.4F, INFINITY};
            order_config config{values.size(), item_type::float32, {.levels = 10}};
            indices order(values.size());
            assert_refused("NaN", [&] { sort_circuit(config).run(values, order); });
            config.policy = on_invalid::count;
            CPPUNIT_ASSERT_EQUAL(std::uint64_t{4}, sort_circuit(config).run(values, order).invalid);
            CPPUNIT_ASSERT(order == (indices{1, 4, 5, 2, 0, 3}));
            config.code = {};
            CPPUNIT_ASSERT_EQUAL(std::uint64_t{1}, sort_circuit(config).run(values, order).invalid);
            CPPUNIT_ASSERT(order == (indices{5, 1, 4, 2, 3, 0}));
        });
    }

    static void a_nan_anywhere_in_a_long_race_fires_last()
    {
        testing::for_each_instruction_set([] {
            for (const std::size_t place : {0, 77, 298, 599}) {
                std::vector<float> values(600, -1);
                values[place] = place % 2 ? NAN : -NAN;
                values[200] = values[500] = 4;
                indices winners(2);
                const order_config config{300, item_type::float32, {}, on_invalid::count};
                const report cost = extremum_circuit(goal::greatest, config).run(values, winners);
                CPPUNIT_ASSERT(cost.invalid == 1 && winners == (indices{200, 200}));
            }
        });
    }

    static void a_simulation_that_is_too_large_is_refused()
    {
        simulator simulated;
        indices middle(1);
        median_circuit circuit({3001, item_type::int32});
        assert_refused("limit", [&] { circuit.run(indices(3001), middle, nullptr, &simulated); });
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_order);

} // namespace gr::neurojscc::algorithms
