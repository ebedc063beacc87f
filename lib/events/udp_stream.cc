// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/udp_stream.h"

#include <linux/sock_diag.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

namespace gr::neurojscc::events {
namespace {

using namespace std::chrono_literals;
constexpr std::uint32_t untimed = 1U << 31;

std::int64_t now_us()
{
    return std::chrono::duration_cast<std::chrono::microseconds>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

std::uint32_t word_at(byte_span packet, std::size_t offset)
{
    std::uint32_t word = 0;
    std::memcpy(&word, packet.data() + offset, sizeof word);
    return word;
}

class udp_socket
{
public:
    explicit udp_socket(const std::string& url)
    {
        const auto port = split(url);
        addrinfo wanted{}, *found = nullptr;
        wanted.ai_socktype = SOCK_DGRAM;
        wanted.ai_family = d_host.starts_with('[') ? AF_INET6 : AF_INET;
        const auto bare = d_host.starts_with('[') ? d_host.substr(1, d_host.size() - 2) : d_host;
        if (const int problem = getaddrinfo(bare.c_str(), port.c_str(), &wanted, &found))
            fail("cannot listen on {}: {}", url, gai_strerror(problem));
        const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
        d_descriptor = ::socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
        if (d_descriptor < 0 || ::bind(d_descriptor, found->ai_addr, found->ai_addrlen) != 0) {
            const auto why = std::generic_category().message(errno);
            ::close(d_descriptor);
            fail("cannot listen on {}: {}", url, why);
        }
        const int bytes = 16 << 20; // the system may grant less
        ::setsockopt(d_descriptor, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    }
    udp_socket(const udp_socket&) = delete;
    udp_socket& operator=(const udp_socket&) = delete;
    ~udp_socket() { ::close(d_descriptor); }

    std::string url() const
    {
        sockaddr_in6 bound{}; // both families keep the port in the same place
        socklen_t length = sizeof bound;
        ::getsockname(d_descriptor, reinterpret_cast<sockaddr*>(&bound), &length);
        return fmt::format("udp://{}:{}", d_host, ntohs(bound.sin6_port));
    }

    // Nothing if no packet comes for a moment.
    std::optional<byte_span> receive()
    {
        auto length = ::recv(d_descriptor, d_packet.data(), d_packet.size(), MSG_DONTWAIT);
        if (pollfd waiting{d_descriptor, POLLIN, 0}; length < 0 && ::poll(&waiting, 1, 20) > 0)
            length = ::recv(d_descriptor, d_packet.data(), d_packet.size(), MSG_DONTWAIT);
        return length < 0 ? std::nullopt : std::optional(byte_span(d_packet).first(length));
    }

    std::uint64_t dropped_packets() const
    {
        std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
        socklen_t length = sizeof memory;
        ::getsockopt(d_descriptor, SOL_SOCKET, SO_MEMINFO, memory.data(), &length);
        return memory[SK_MEMINFO_DROPS];
    }

private:
    // Sets the host, and returns the port.
    std::string split(const std::string& url)
    {
        auto rest = url.substr(std::string_view("udp://").size());
        std::string port = "3333";
        if (const auto colon = rest.rfind(':'); colon != std::string::npos && rest.back() != ']') {
            port = rest.substr(colon + 1);
            rest.resize(colon);
        } else if (!rest.empty() && rest.find_first_not_of("0123456789") == std::string::npos) {
            port = std::exchange(rest, "");
        }
        std::uint16_t number = 0;
        const auto [end, problem] = std::from_chars(port.data(), port.data() + port.size(), number);
        require(problem == std::errc() && end == port.data() + port.size(),
                "'{}' must be udp://HOST:PORT, with a port up to 65535", url);
        d_host = rest.empty() ? "127.0.0.1" : rest;
        return port;
    }

    std::string d_host;
    int d_descriptor = -1;
    std::array<std::uint8_t, 1 << 16> d_packet{};
};

// A thread of its own empties the socket, so that a busy flowgraph neither loses a burst nor
// delays the time given to events that bring none.
class udp_stream : public event_stream
{
public:
    explicit udp_stream(const std::string& url)
        : d_socket(url), d_receiver([this](const std::stop_token& stop) { receive(stop); })
    {
        address = d_socket.url();
    }

    std::span<event> next() override
    {
        // AEStream holds events back until its packet is full, so silence settles only slowly.
        constexpr std::int64_t patience_us = 200'000;
        std::unique_lock lock(d_mutex);
        d_arrived.wait_for(lock, 10ms, [&] { return !d_queue.empty(); });
        d_taken.clear();
        d_taken.swap(d_queue);
        d_settled_us = d_decoder.clock().last() +
                       std::max<std::int64_t>(0, now_us() - d_last_arrival_us - patience_us);
        return d_taken;
    }

    std::int64_t settled_us() const override { return d_settled_us; }
    bool has_ended() const override { return false; }

    stream_counters counters() const override
    {
        const std::lock_guard lock(d_mutex);
        return {{"packets", d_packets},
                {"events", d_events},
                {"malformed_packets", d_malformed},
                {"overflows", d_overflows + d_socket.dropped_packets()},
                {"backward_times", d_decoder.clock().backward_steps}};
    }

private:
    void receive(const std::stop_token& stop)
    {
        constexpr std::size_t most_queued = 1 << 21; // events
        while (!stop.stop_requested()) {
            const auto packet = d_socket.receive();
            if (!packet)
                continue;
            const std::lock_guard lock(d_mutex);
            const auto now = now_us();
            const std::size_t before = d_queue.size();
            ++d_packets;
            if (!d_decoder.decode(*packet, now - d_last_arrival_us, d_queue)) {
                ++d_malformed;
                continue;
            }
            d_last_arrival_us = now;
            if (d_queue.size() > most_queued) {
                ++d_overflows;
                d_queue.resize(before);
            }
            d_events += d_queue.size() - before;
            d_arrived.notify_one();
        }
    }

    udp_socket d_socket;
    std::vector<event> d_taken;
    std::int64_t d_settled_us = 0;

    mutable std::mutex d_mutex;
    std::condition_variable d_arrived;
    packet_decoder d_decoder;
    std::vector<event> d_queue;
    std::int64_t d_last_arrival_us = now_us();
    std::uint64_t d_packets = 0, d_events = 0, d_malformed = 0, d_overflows = 0;

    std::jthread d_receiver; // last, so that it stops first
};

} // namespace

bool packet_decoder::decode(byte_span packet, std::int64_t pause_us, std::vector<event>& events)
{
    std::size_t end = 0;
    while (end + 4 <= packet.size())
        end += word_at(packet, end) & untimed ? 4 : 8;
    if (packet.empty() || end != packet.size())
        return false;
    const std::int64_t arrival = d_sensor_time + pause_us;
    for (std::size_t at = 0; at < end; at += 4) {
        const std::uint32_t word = word_at(packet, at);
        d_sensor_time = word & untimed ? arrival : d_unwrap(word_at(packet, at += 4));
        events.push_back(make_event(d_clock(d_sensor_time, pause_us), word >> 16 & 0x7fff,
                                    word & 0x7fff, word >> 15 & 1));
        pause_us = 0;
    }
    return true;
}

std::unique_ptr<event_stream> listen_for_events(const std::string& url)
{
    return std::make_unique<udp_stream>(url);
}

} // namespace gr::neurojscc::events
