// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace gr::neurojscc {

// Threads that share out numbered jobs. The caller's thread is one of them.
class thread_pool
{
public:
    static constexpr std::size_t most_threads = 1024;

    // Zero gives one thread for each core that this process may use.
    explicit thread_pool(std::size_t threads = 0);
    ~thread_pool();

    std::size_t size() const;

    // Calls job(index, worker) for each index below `count`, with worker < size(), and waits.
    // If jobs throw, the exception of the lowest index is thrown here. Jobs must not call run().
    void run(std::size_t count, const std::function<void(std::size_t, std::size_t)>& job);

    // The same for groups of up to `largest` consecutive indices, of a size that keeps every thread
    // busy: job(first index, how many, worker).
    void run_in_groups(std::size_t count,
                       std::size_t largest,
                       const std::function<void(std::size_t, std::size_t, std::size_t)>& job);

private:
    struct state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::neurojscc
