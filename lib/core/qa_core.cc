// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/core/safetensors.h>
#include <gnuradio/neurojscc/core/spikes.h>
#include <gnuradio/neurojscc/core/thread_pool.h>

#include "testing/testing.h"

#include <algorithm>
#include <array>

namespace gr::neurojscc {
using testing::assert_refused;

class qa_core : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_core);
    CPPUNIT_TEST(neighbouring_draws_are_independent);
    CPPUNIT_TEST(spikes_survive_packing_at_awkward_lengths);
    CPPUNIT_TEST(an_abandoned_write_leaves_the_earlier_file);
    CPPUNIT_TEST(any_changed_or_missing_byte_is_refused);
    CPPUNIT_TEST(the_pool_runs_each_job_once_and_reports_the_first_failure);
    CPPUNIT_TEST_SUITE_END();

    static void neighbouring_draws_are_independent()
    {
        constexpr std::size_t side = 16, draws = 1000;
        std::array<double, side * side> along_index{}, along_key{};
        const auto cell = [](float a, float b) {
            return static_cast<std::size_t>(a * side) * side + static_cast<std::size_t>(b * side);
        };
        const random_key key(1, stage::encoder);
        for (std::uint32_t step = 0; step < 2 * draws; step += 2)
            for (std::uint32_t i = 0; i < 2 * draws; i += 2) {
                const float here = key.at(step).uniform(i);
                ++along_index[cell(here, key.at(step).uniform(i + 1))];
                ++along_key[cell(here, key.at(step + 1).uniform(i))];
            }
        constexpr double expected = static_cast<double>(draws * draws) / (side * side);
        for (const auto& counts : {along_index, along_key}) {
            double chi_squared = 0;
            for (const double count : counts)
                chi_squared += (count - expected) * (count - expected) / expected;
            CPPUNIT_ASSERT_DOUBLES_EQUAL(255, chi_squared, 90); // four standard deviations
        }
    }

    static void spikes_survive_packing_at_awkward_lengths()
    {
        testing::for_each_instruction_set([] {
            for (const std::size_t width : {1, 7, 63, 64, 65, 676, 1023}) {
                std::vector<std::uint8_t> spikes(3 * width), unpacked(spikes.size());
                std::vector<std::uint32_t> expected, found(spikes.size());
                for (std::uint32_t i = 0; i < spikes.size(); ++i)
                    if (random_key(width).uniform(i) < 0.3f) {
                        spikes[i] = 1;
                        expected.push_back(i);
                    }
                const spike_raster raster(width, spikes);
                raster.unpack(unpacked);
                found.resize(find_spikes(spikes, found.data()));
                CPPUNIT_ASSERT(unpacked == spikes && found == expected);
                CPPUNIT_ASSERT_EQUAL(expected.size(), raster.count());
                CPPUNIT_ASSERT_EQUAL(expected.size(), count_spikes(spikes));
            }
        });
    }

    static void an_abandoned_write_leaves_the_earlier_file()
    {
        const testing::temporary_folder folder;
        const auto path = folder.path() / "file";
        {
            atomic_file first(path);
            first.write("kept");
            first.commit();
            atomic_file(path).write("abandoned");
        }
        CPPUNIT_ASSERT_EQUAL(std::size_t{4}, mapped_file(path).bytes().size());
        CPPUNIT_ASSERT(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
        assert_refused("not a regular file", [&] { atomic_file file(folder.path()); });
        assert_refused("No such file", [&] { atomic_file file(folder.path() / "no" / "file"); });
    }

    static void any_changed_or_missing_byte_is_refused()
    {
        const testing::temporary_folder folder;
        const aligned_vector<float> values{1, 2, 3, 4, 5, 6};
        const file_format format{"model", 2};
        tensor_writer writer;
        writer.add("weights", {2, 3}, values);
        writer.save(folder.path() / "file", format, "a \"description\"");

        const mapped_file file(folder.path() / "file");
        const tensor_reader reader(file.bytes(), format);
        CPPUNIT_ASSERT(reader.values("weights", 6) == values);
        CPPUNIT_ASSERT_EQUAL(std::string("a \"description\""), reader.description());
        assert_refused("use a newer", [&] { tensor_reader old(file.bytes(), {"model", 1}); });
        assert_refused("not a neurojscc", [&] { tensor_reader other(file.bytes(), {"other", 2}); });
        for (std::size_t i = 0; i < file.bytes().size(); ++i) {
            std::vector changed(file.bytes().begin(), file.bytes().end());
            changed[i] ^= std::byte{1};
            CPPUNIT_ASSERT_THROW(tensor_reader(changed, format), error);
            assert_refused("truncated", [&] { tensor_reader cut(file.bytes().first(i), format); });
        }
    }

    static void the_pool_runs_each_job_once_and_reports_the_first_failure()
    {
        thread_pool pool(3);
        assert_refused("job 40", [&] {
            pool.run(100, [](std::size_t i, std::size_t) { require(i < 40, "job {}", i); });
        });
        std::vector<int> runs(1000);
        pool.run(runs.size(), [&](std::size_t i, std::size_t) { ++runs[i]; });
        CPPUNIT_ASSERT(std::ranges::count(runs, 1) == 1000);
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_core);

} // namespace gr::neurojscc
