// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/channel_spec.h>

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <span>
#include <thread>

namespace gr::neurojscc::testing {

using radio::sample;

// The medium between mock devices, in one process or several: a file that holds a ring of samples,
// addressed by the machine's steady clock times the sample rate.
class air
{
public:
    static constexpr std::int64_t capacity = 1
                                             << 25; // samples: seconds, as a test machine may stall

    explicit air(const std::string& path)
    {
        namespace ipc = boost::interprocess;
        std::ofstream(path, std::ios::app).close();
        std::filesystem::resize_file(path, sizeof(content));
        d_memory = {ipc::file_mapping(path.c_str(), ipc::read_write), ipc::read_write};
    }

    static double seconds()
    {
        const auto now = std::chrono::steady_clock::now().time_since_epoch();
        return std::chrono::duration<double>(now).count();
    }
    static void sleep_until(double time)
    {
        std::this_thread::sleep_for(std::chrono::duration<double>(time - seconds()));
    }

    void write(std::int64_t time, std::span<const sample> samples, float scale)
    {
        for (const sample value : samples) {
            auto& place = page_at(time);
            if (place.number != time / page_samples)
                place = {time / page_samples, {}};
            place.samples[time++ % page_samples] = scale * value;
        }
    }

    // Silence, wherever nothing was written for that time.
    void read(std::int64_t time, std::span<sample> samples)
    {
        for (auto& value : samples) {
            const auto& place = page_at(time);
            value = place.number == time / page_samples ? place.samples[time % page_samples] : 0;
            ++time;
        }
    }

    // The time of the next sample of a burst that is under way; 0 if none is.
    std::atomic<std::int64_t>& unsent_from() { return shared().unsent_from; }

private:
    static constexpr std::int64_t page_samples = 1024;
    struct page {
        std::int64_t number;
        std::array<sample, page_samples> samples;
    };

    struct content {
        std::atomic<std::int64_t> unsent_from;
        std::array<page, capacity / page_samples> pages;
    };

    content& shared() { return *static_cast<content*>(d_memory.get_address()); }
    page& page_at(std::int64_t time) { return shared().pages[time % capacity / page_samples]; }

    boost::interprocess::mapped_region d_memory;
};

} // namespace gr::neurojscc::testing
