// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/runner.h>

#include <algorithm>

namespace gr::neurojscc::snn {

static void for_each_shared(const plan& shared,
                            const std::function<void(const projection&, const plan::route&)>& visit)
{
    for (const auto index : shared.order())
        for (std::size_t i = 0; const auto& link : shared.net().populations[index].projections)
            if (const auto& route = shared.routes(index)[i++]; route.shared)
                visit(link, route);
}

// Sums a shared route for all members at once, and one from the input for many steps too.
class team
{
public:
    // Inputs are [member, steps, inputs].
    static void run(std::span<runner> members,
                    std::span<const std::uint8_t> inputs,
                    const runner::observer& after)
    {
        const plan& shared = members[0].d_plan;
        const std::size_t width = shared.net().input.size(), rows = inputs.size() / width,
                          steps = rows / members.size();
        if (std::min(rows, shared.shared_steps()) < 2) {
            for (std::size_t row = 0; row < rows; ++row) {
                auto& member = members[row / steps];
                member.step(inputs.subspan(row * width));
                after(member, row);
            }
            return;
        }
        thread_local team all; // for all of the thread's runners, so that it stays in cache
        const std::size_t longest = divide_up(shared.shared_steps(), members.size());
        const std::size_t each = divide_up(steps, divide_up(steps, longest));
        for (std::size_t t = 0; t < steps; ++t) {
            if (t % each == 0)
                all.look_ahead(members, inputs, t, std::min(t + each, steps));
            all.step(members, t % each);
            for (std::size_t m = 0; m < members.size(); ++m)
                after(members[m], m * steps + t);
        }
    }

    // Keeping in step pushes the members' state out of cache, which only dense spikes repay. This
    // judges by a runner's latest step, on the routes that it takes a team to share.
    static bool would_gain(const runner& sample)
    {
        constexpr std::size_t dense = 10; // one spike in this many neurons
        std::size_t picked = 0, all = 0;
        for_each_shared(sample.d_plan, [&](const projection& link, const plan::route& route) {
            if (link.is_known_ahead())
                return;
            picked += sample.arriving(link).indices.size() * route.bytes.stride;
            all += route.bytes.values.size();
        });
        return dense * picked > all;
    }

private:
    // Of the input, row t * members + m is member m's step t.
    void look_ahead(std::span<runner> members,
                    std::span<const std::uint8_t> inputs,
                    std::size_t first,
                    std::size_t end)
    {
        const plan& shared = members[0].d_plan;
        const std::size_t width = shared.net().input.size(), each = inputs.size() / members.size();
        d_found.resize(width);
        d_inputs.clear();
        for (std::size_t t = first; t < end; ++t)
            for (std::size_t m = 0; m < members.size(); ++m)
                d_inputs.append(
                    {{d_found.data(),
                      find_spikes(inputs.subspan(m * each + t * width, width), d_found.data())}});
        for_each_shared(shared, [&](const projection& link, const plan::route& route) {
            if (link.is_known_ahead())
                sums_of(route).add_up(route.bytes, d_inputs);
        });
    }

    // `t` counts from the first step that was looked ahead at.
    void step(std::span<runner> members, std::size_t t)
    {
        for (std::size_t m = 0; m < members.size(); ++m)
            members[m].begin_step().assign(d_inputs[t * members.size() + m]);
        for (const auto index : members[0].d_plan.order()) {
            const std::size_t routes = share_sums(members, index, t);
            for (std::size_t m = 0; m < members.size(); ++m)
                members[m].update(index, std::span(d_ready).subspan(m * routes, routes));
        }
        for (auto& member : members)
            ++member.d_step;
    }

    row_sums& sums_of(const plan::route& route)
    {
        const std::size_t place = route.shared.value_or(0);
        d_sums.resize(std::max(d_sums.size(), place + 1));
        return d_sums[place];
    }

    // Fills d_ready for a population, and returns how many routes that has.
    std::size_t share_sums(std::span<runner> members, std::size_t index, std::size_t t)
    {
        const plan& shared = members[0].d_plan;
        const auto& routes = shared.routes(index);
        d_ready.assign(members.size() * routes.size(), {});
        for (std::size_t i = 0; i < routes.size(); ++i) {
            const auto& link = shared.net().populations[index].projections[i];
            if (!routes[i].shared || !(link.is_known_ahead() || sum_now(members, link, routes[i])))
                continue;
            const std::size_t first = link.is_known_ahead() ? t * members.size() : 0;
            for (std::size_t m = 0; m < members.size(); ++m)
                d_ready[m * routes.size() + i] =
                    sums_of(routes[i]).of_step(routes[i].bytes, first + m);
        }
        return routes.size();
    }

    // Returns false, and leaves it to each member, if the route carries real values.
    bool sum_now(std::span<runner> members, const projection& link, const plan::route& route)
    {
        d_arriving.clear();
        for (const auto& member : members)
            d_arriving.append(member.arriving(link));
        if (d_arriving.is_binary())
            sums_of(route).add_up(route.bytes, d_arriving);
        return d_arriving.is_binary();
    }

    aligned_vector<std::uint32_t> d_found;
    sparse_rows d_inputs, d_arriving;
    std::vector<row_sums> d_sums;   // by plan::route::shared
    std::vector<step_sums> d_ready; // [member, route]
};

void runner::run(std::span<const std::uint8_t> inputs, const observer& after)
{
    team::run({this, 1}, inputs, after);
}

void runner::run_examples(std::span<const random_key> keys,
                          std::span<const std::uint8_t> inputs,
                          const observer& after)
{
    const std::size_t width = d_plan.net().input.size(),
                      steps = inputs.size() / (keys.size() * width);
    // They go as one stream, so that short examples too share the input's fetches.
    const auto run_in_turn = [&](std::size_t first, std::size_t end) {
        reset(keys[first]);
        run(inputs.subspan(first * steps * width, (end - first) * steps * width),
            [&](const runner&, std::size_t row) {
                after(*this, first * steps + row);
                if (d_step == steps && first + row / steps + 1 < end)
                    reset(keys[first + row / steps + 1]);
            });
    };
    run_in_turn(0, 1);
    if (keys.size() == 1)
        return;
    if (keys.size() > d_plan.team_size() || !team::would_gain(*this)) {
        run_in_turn(1, keys.size());
        return;
    }
    std::vector members(keys.size() - 1, runner(d_plan, d_options));
    for (std::size_t m = 0; m < members.size(); ++m)
        members[m].reset(keys[m + 1]);
    team::run(members, inputs.subspan(steps * width),
              [&](const runner& state, std::size_t row) { after(state, steps + row); });
    for (const auto& member : members)
        d_operations += member.d_operations;
}

} // namespace gr::neurojscc::snn
