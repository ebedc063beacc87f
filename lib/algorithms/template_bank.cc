// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"
#include "template_kernels.h"

#include <gnuradio/neurojscc/algorithms/template_bank.h>
#include <gnuradio/neurojscc/core/error.h>

namespace gr::neurojscc::algorithms {
namespace {

constexpr auto real_place = panel_place<real_panel>;

std::size_t byte_place(std::size_t index, std::size_t feature, std::size_t features)
{
    const std::size_t group =
        index / byte_panel * divide_up(features, byte_group) + feature / byte_group;
    return (group * byte_panel + index % byte_panel) * byte_group + feature % byte_group;
}

void require_weights(std::size_t templates, std::size_t features)
{
    require(templates * features < template_bank::max_weights,
            "{} templates of {} features exceed the limit of 2^31 weights", templates, features);
}

} // namespace

template_bank::template_bank(std::size_t features) : d_features(features)
{
    require_between("the number of features", static_cast<double>(features), 1, max_features);
}

template_bank::template_bank(items templates, std::size_t features) : template_bank(features)
{
    const std::size_t count = templates.rows(features);
    require(count > 0, "the set of templates is empty");
    require_weights(count, features);
    check_features(templates, on_invalid::refuse, "the templates");
    for (const double origin : {0.0, -128.0}) {
        d_origin = origin;
        if (features <= max_byte_features && pack_queries(templates.row(0, features)) &&
            pack_templates(templates))
            return;
    }
    aligned_vector<double> rows(real_panel * features);
    d_reals.resize((round_up(count, real_panel) * features) + 8 * real_panel);
    for (std::size_t first = 0; first < count; first += real_panel) {
        const std::size_t some = std::min(real_panel, count - first);
        to_doubles(templates.slice(first * features, some * features), rows.data());
        fill_panel(rows.data(), features, &d_reals[first * features]);
    }
    d_size = count;
}

bool template_bank::pack_templates(items templates)
{
    const std::size_t count = templates.rows(d_features), room = round_up(count, byte_panel);
    aligned_vector<std::uint8_t> bytes(room * round_up(d_features, byte_group));
    d_norms.assign(room, 0);
    for (std::size_t i = 0; i < count; ++i) {
        if (!pack_queries(templates.row(i, d_features)))
            return false;
        for (std::size_t f = 0; f < d_features; ++f) {
            const int level = d_byte_queries[f] + 128;
            bytes[byte_place(i, f, d_features)] = static_cast<std::uint8_t>(level);
            d_norms[i] += level * (level - 256);
        }
    }
    d_bytes = std::move(bytes);
    d_size = count;
    return true;
}

bool template_bank::pack_queries(items queries)
{
    const std::size_t count = queries.size / d_features, pitch = round_up(d_features, byte_group);
    d_real_queries.resize(std::max(d_real_queries.size(), d_features));
    d_byte_queries.resize(count * pitch);
    d_query_norms.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
        to_doubles(queries.row(i, d_features), d_real_queries.data());
        d_query_norms[i] = to_centred_bytes({d_real_queries.data(), d_features}, d_origin,
                                            d_byte_queries.data() + i * pitch);
        if (d_query_norms[i] < 0)
            return false;
    }
    return true;
}

double template_bank::weight(std::size_t index, std::size_t feature) const
{
    return d_bytes.empty() ? d_reals[real_place(index, feature, d_features)]
                           : d_bytes[byte_place(index, feature, d_features)] + d_origin;
}

void template_bank::copy(std::size_t index, std::span<double> weights) const
{
    for (std::size_t f = 0; f < d_features; ++f)
        weights[f] = weight(index, f);
}

std::vector<double> template_bank::weights() const
{
    std::vector<double> all(d_size * d_features);
    for (std::size_t i = 0; i < d_size; ++i)
        copy(i, std::span(all).subspan(i * d_features, d_features));
    return all;
}

double template_bank::squared_distance(std::size_t index, std::span<const double> query) const
{
    double sum = 0;
    for (std::size_t f = 0; f < d_features; ++f) {
        const double difference = weight(index, f) - query[f];
        sum += difference * difference;
    }
    return sum;
}

double template_bank::dot_product(std::size_t index, std::span<const double> query) const
{
    double sum = 0;
    for (std::size_t f = 0; f < d_features; ++f)
        sum += weight(index, f) * query[f];
    return sum;
}

void template_bank::widen()
{
    if (!d_reals.empty())
        return;
    d_reals.resize(round_up(d_size, real_panel) * d_features);
    for (std::size_t i = 0; i < d_size; ++i)
        for (std::size_t f = 0; f < d_features; ++f)
            d_reals[real_place(i, f, d_features)] = weight(i, f);
}

void template_bank::set(std::size_t index, std::span<const double> weights)
{
    require(index <= d_size && weights.size() == d_features, "the template does not fit the bank");
    require_weights(index + 1, d_features);
    widen();
    d_bytes = {};
    d_size = std::max(d_size, index + 1);
    d_reals.resize(round_up(d_size, real_panel) * d_features);
    for (std::size_t f = 0; f < d_features; ++f)
        d_reals[real_place(index, f, d_features)] = weights[f];
}

template <class Fill>
void template_bank::for_each_run(std::size_t first_query,
                                 std::size_t count,
                                 const Fill& fill,
                                 const sink& take)
{
    d_sums.resize(std::max(d_sums.size(), count * run_length));
    for (std::size_t first = 0; first < d_size; first += run_length) {
        const std::size_t templates = std::min(run_length, d_size - first);
        fill(first, templates);
        for (std::size_t i = 0; i < count; ++i)
            take(first_query + i, first, {d_sums.data() + i * run_length, templates});
    }
}

void template_bank::real_sums(items queries,
                              std::size_t first_query,
                              bool squared,
                              const sink& take)
{
    widen();
    const std::size_t count = queries.size / d_features;
    d_real_queries.resize(std::max(d_real_queries.size(), queries.size));
    to_doubles(queries, d_real_queries.data());
    const auto fill = [&](std::size_t first, std::size_t templates) {
        sum_panels(real_job{d_reals.data() + first * d_features, templates, d_features,
                            d_real_queries.data(), count, squared},
                   d_sums.data());
    };
    for_each_run(first_query, count, fill, take);
}

void template_bank::byte_distances(std::size_t first_query, std::size_t count, const sink& take)
{
    const std::size_t groups = divide_up(d_features, byte_group);
    const auto fill = [&](std::size_t first, std::size_t templates) {
        sum_panels(byte_job{d_bytes.data() + first * groups * byte_group, d_norms.data() + first,
                            templates, groups, d_byte_queries.data(), d_query_norms.data(), count},
                   d_sums.data());
    };
    for_each_run(first_query, count, fill, take);
}

void template_bank::squared_distances(items queries, const sink& take)
{
    for (std::size_t first = 0, rows = queries.rows(d_features); first < rows; first += query_lot) {
        const std::size_t count = std::min(query_lot, rows - first);
        const items lot = queries.slice(first * d_features, count * d_features);
        if (!d_bytes.empty() && pack_queries(lot))
            byte_distances(first, count, take);
        else
            real_sums(lot, first, true, take);
    }
}

void template_bank::dot_products(items queries, const sink& take)
{
    for (std::size_t first = 0, rows = queries.rows(d_features); first < rows; first += query_lot)
        real_sums(queries.slice(first * d_features, std::min(query_lot, rows - first) * d_features),
                  first, false, take);
}

} // namespace gr::neurojscc::algorithms
