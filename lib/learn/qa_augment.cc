// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/learn/augment.h>

#include "testing/networks.h"
#include "testing/testing.h"

namespace gr::neurojscc::learn {

class qa_augment : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_augment);
    CPPUNIT_TEST(no_augmentation_changes_nothing);
    CPPUNIT_TEST(a_spike_moves_as_far_as_allowed_and_no_further);
    CPPUNIT_TEST(spikes_are_dropped_and_added_at_the_stated_rates);
    CPPUNIT_TEST_SUITE_END();

    static constexpr grid shape{2, 21, 30};
    static constexpr std::size_t steps = 10;

    static std::vector<std::uint8_t>
    changed(const spike_raster& example, const augmentation& most, std::uint64_t seed)
    {
        std::vector<std::uint8_t> out(steps * shape.size(), 1);
        augment(example, shape, most, random_key(seed), out);
        return out;
    }

    static void no_augmentation_changes_nothing()
    {
        const auto spikes = testing::random_spikes(steps * shape.size(), 0.1f, 1);
        CPPUNIT_ASSERT(changed({shape.size(), spikes}, {}, 1) == spikes);
    }

    static void a_spike_moves_as_far_as_allowed_and_no_further()
    {
        spike_raster example(steps, shape.size());
        example.set(5, shape.pixels() + 10 * shape.width + 15);
        long across = 0, down = 0, later = 0;
        for (std::uint64_t seed = 0; seed < 100; ++seed) {
            const auto out = changed(example, {.shift = 0.1, .jitter = 0.2}, seed);
            const std::size_t at = std::ranges::find(out, 1) - out.begin();
            CPPUNIT_ASSERT(count_spikes(out) == 1 && at % shape.size() >= shape.pixels());
            across = std::max(across, std::abs(static_cast<long>(at % shape.width) - 15));
            down =
                std::max(down, std::abs(static_cast<long>(at % shape.pixels() / shape.width) - 10));
            later = std::max(later, std::abs(static_cast<long>(at / shape.size()) - 5));
        }
        CPPUNIT_ASSERT(across == 3 && down == 2 && later == 2);
    }

    static void spikes_are_dropped_and_added_at_the_stated_rates()
    {
        const spike_raster example(shape.size(),
                                   testing::random_spikes(steps * shape.size(), 0.02f, 1));
        const auto mean_share = [&](const augmentation& most) {
            double spikes = 0;
            for (std::uint64_t seed = 0; seed < 200; ++seed)
                spikes += static_cast<double>(count_spikes(changed(example, most, seed)));
            return spikes / 200 / static_cast<double>(example.count());
        };
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0.8, mean_share({.drop = 0.4}), 0.03);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1.2, mean_share({.add = 0.4}), 0.03);
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_augment);

} // namespace gr::neurojscc::learn
