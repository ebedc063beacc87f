// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/thread_pool.h>

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace gr::neurojscc {
namespace {

std::size_t usable_cores()
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Waking a thread takes longer than many of a training's jobs, so it first stays up for a while.
void wait_awake(std::unique_lock<std::mutex>& lock, const auto& ready)
{
    using clock = std::chrono::steady_clock;
    lock.unlock();
    for (const auto end = clock::now() + std::chrono::microseconds(200);
         !ready() && clock::now() < end;)
        std::this_thread::yield();
    lock.lock();
}

} // namespace

struct thread_pool::state {
    std::mutex mutex;
    std::condition_variable_any changed;
    const std::function<void(std::size_t, std::size_t)>* job = nullptr;
    std::atomic<std::size_t> next = 0, count = 0, running = 0; // changed only under the mutex
    std::exception_ptr failure;
    std::size_t failed_index = 0;
    std::vector<std::jthread> helpers; // last, so that they end before the rest is destroyed

    void work(std::unique_lock<std::mutex>& lock, std::size_t worker)
    {
        while (next < count) {
            const std::size_t index = next++;
            ++running;
            lock.unlock();
            std::exception_ptr thrown;
            try {
                (*job)(index, worker);
            } catch (...) {
                thrown = std::current_exception();
            }
            lock.lock();
            --running;
            if (thrown && (!failure || index < failed_index)) {
                failure = thrown;
                failed_index = index;
                next = count.load();
            }
        }
        if (running == 0)
            changed.notify_all();
    }
};

thread_pool::thread_pool(std::size_t threads) : d_state(std::make_unique<state>())
{
    require(threads <= most_threads, "{} threads are over the limit of {}", threads, most_threads);
    const std::size_t wanted = threads ? threads : usable_cores();
    for (std::size_t worker = 1; worker < wanted; ++worker)
        d_state->helpers.emplace_back([&shared = *d_state, worker](const std::stop_token& stop) {
            std::unique_lock lock(shared.mutex);
            const auto has_work = [&] { return shared.next < shared.count; };
            while (shared.changed.wait(lock, stop, has_work)) {
                shared.work(lock, worker);
                wait_awake(lock, [&] { return has_work() || stop.stop_requested(); });
            }
        });
}

thread_pool::~thread_pool() = default;

std::size_t thread_pool::size() const { return d_state->helpers.size() + 1; }

void thread_pool::run(std::size_t count, const std::function<void(std::size_t, std::size_t)>& job)
{
    std::unique_lock lock(d_state->mutex);
    d_state->job = &job;
    d_state->next = 0;
    d_state->count = count;
    if (count > 1)
        d_state->changed.notify_all();
    d_state->work(lock, 0);
    const auto is_done = [&] { return d_state->running == 0; };
    wait_awake(lock, is_done);
    d_state->changed.wait(lock, is_done);
    if (d_state->failure)
        std::rethrow_exception(std::exchange(d_state->failure, nullptr));
}

void thread_pool::run_in_groups(
    std::size_t count,
    std::size_t largest,
    const std::function<void(std::size_t, std::size_t, std::size_t)>& job)
{
    const std::size_t groups = std::min(count, round_up(divide_up(count, largest), size()));
    run(groups, [&](std::size_t group, std::size_t worker) {
        const std::size_t first = group * count / groups;
        job(first, (group + 1) * count / groups - first, worker);
    });
}

} // namespace gr::neurojscc
