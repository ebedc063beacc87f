// SPDX-License-Identifier: GPL-3.0-or-later
// The blocks of the spiking algorithms. They share a file because each is a few lines, and the
// scheduler's headers are slow to compile.
#include "blocks/circuit_impl.h"

#include <gnuradio/neurojscc/algorithms/art.h>
#include <gnuradio/neurojscc/algorithms/correlation.h>
#include <gnuradio/neurojscc/algorithms/lif.h>
#include <gnuradio/neurojscc/algorithms/median_filter.h>
#include <gnuradio/neurojscc/algorithms/order.h>
#include <gnuradio/neurojscc/algorithms/similarity.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/lif_module.h>
#include <gnuradio/neurojscc/spike_art.h>
#include <gnuradio/neurojscc/spike_knn.h>
#include <gnuradio/neurojscc/spike_max.h>
#include <gnuradio/neurojscc/spike_median.h>
#include <gnuradio/neurojscc/spike_min.h>
#include <gnuradio/neurojscc/spike_similarity.h>
#include <gnuradio/neurojscc/spike_sort.h>
#include <gnuradio/neurojscc/spike_xcorr.h>

namespace gr::neurojscc {
namespace {

using namespace algorithms;
using index_type = std::int32_t;
constexpr auto keep_going = on_invalid::count;

std::size_t length_of(int vlen)
{
    require_between("vlen", vlen, 1, 1 << 24);
    return vlen;
}

extent image_of(int vlen, int rows)
{
    require(rows >= 1 && length_of(vlen) % rows == 0, "{} values do not make {} rows", vlen, rows);
    return {static_cast<std::size_t>(rows), length_of(vlen) / rows};
}

template <class Block>
std::shared_ptr<Block> make_block(const circuit_ports& ports, circuit_work compute)
{
    return gnuradio::make_block_sptr<circuit_impl<Block>>(ports, std::move(compute));
}

order_config
order_of(int vlen, item_type type, std::int64_t levels, double low, double resolution, int digits)
{
    return {
        length_of(vlen), type, {as_count("levels", levels), low, resolution, digits}, keep_going};
}

// A block that gives `width` of each vector's values, and their indices.
template <class Block, class Circuit>
std::shared_ptr<Block>
make_picker(const char* name, const order_config& config, std::size_t width, Circuit circuit)
{
    return make_block<Block>(
        {name,
         1,
         config.length,
         config.type,
         {width * size_of(config.type), width * sizeof(index_type)}},
        [circuit = std::move(circuit), width](const circuit_call& call) mutable {
            return circuit.run(call.first, call.out<index_type>(1, width), call.outputs[0]);
        });
}

// Calls `run(first_item, count, results)` on a few items at a time, and gives the results, `width`
// an item, as floats on output 1.
template <class Run>
report with_floats(const circuit_call& call,
                   std::size_t width,
                   std::vector<double>& results,
                   const Run& run)
{
    const std::size_t lot = std::clamp<std::size_t>((1 << 22) / width, 1, template_bank::query_lot);
    report spent;
    for (std::size_t first = 0; first < call.count; first += lot) {
        const std::size_t count = std::min(lot, call.count - first);
        results.resize(count * width);
        spent += run(first, count, std::span(results));
        if (call.has(1))
            std::ranges::copy(results, &call.out<float>(1, width)[first * width]);
    }
    return spent;
}

void write_shifts(std::span<const correlation_circuit::peak> peaks, std::size_t axes, float* out)
{
    for (const auto& peak : peaks) {
        *out++ = static_cast<float>(peak.fine_right);
        if (axes == 2)
            *out++ = static_cast<float>(peak.fine_down);
    }
}

void require_features(const std::string& path, std::size_t features, int vlen)
{
    require(features == length_of(vlen), "{} has templates of length {}, but vlen is {}", path,
            features, vlen);
}

class knn_impl : public circuit_impl<spike_knn>
{
public:
    knn_impl(const circuit_ports& ports, knn_circuit circuit)
        : gr::sync_block(ports.name, ports.input(), ports.output()),
          circuit_impl(ports,
                       [this](const circuit_call& call) {
                           return d_circuit.run(call.first, {call.out<index_type>(0)});
                       }),
          d_circuit(std::move(circuit))
    {
    }

    int k() const override
    {
        return static_cast<int>(locked([this] { return d_circuit.settings().k; }));
    }
    void set_k(int k) override
    {
        locked([&] { d_circuit.set_k(as_count("k", k)); });
    }
    void save(const std::string& path) const override
    {
        locked([&] { d_circuit.save(path); });
    }

private:
    knn_circuit d_circuit;
};

class art_impl : public circuit_impl<spike_art>
{
public:
    art_impl(const circuit_ports& ports, art_circuit circuit, bool learn, std::string save_path)
        : gr::sync_block(ports.name, ports.input(), ports.output()),
          circuit_impl(ports,
                       [this](const circuit_call& call) {
                           return d_circuit.run(call.first, d_learn, call.out<index_type>(0),
                                                call.out<std::uint8_t>(1));
                       }),
          d_circuit(std::move(circuit)), d_learn(learn), d_save_path(std::move(save_path))
    {
        // A file that cannot be written is reported now, not after hours of learning.
        if (!d_save_path.empty())
            const atomic_file trial(d_save_path);
    }

    int categories() const override
    {
        return static_cast<int>(locked([this] { return d_circuit.categories(); }));
    }
    void set_vigilance(double vigilance) override
    {
        locked([&] { d_circuit.set_vigilance(vigilance); });
    }
    void set_learn(bool learn) override
    {
        locked([&] { d_learn = learn; });
    }
    void save(const std::string& path) const override
    {
        locked([&] { d_circuit.save(path); });
    }

    // The scheduler calls this from a destructor, so it must not throw.
    bool stop() override
    {
        try {
            if (!d_save_path.empty())
                save(d_save_path);
        } catch (const std::exception& fault) {
            GR_LOG_ERROR(d_logger, fmt::format("the templates were not saved: {}", fault.what()));
            return false;
        }
        return true;
    }

private:
    art_circuit d_circuit;
    bool d_learn;
    std::string d_save_path;
};

spike_xcorr::sptr make_piv(const piv_circuit::config& config, item_type type)
{
    piv_circuit circuit(config);
    const std::size_t windows = circuit.grid().area();
    return make_block<spike_xcorr>(
        {"spike_xcorr", 2, config.frame.area(), type, {2 * windows * sizeof(float)}},
        [circuit = std::move(circuit), windows](const circuit_call& call) mutable {
            std::vector<correlation_circuit::peak> peaks(call.count * windows);
            const report spent = circuit.run(call.first, call.second, peaks);
            write_shifts(peaks, 2, call.out<float>(0).data());
            return spent;
        });
}

spike_xcorr::sptr make_correlator(const correlation_circuit::config& config, item_type type)
{
    correlation_circuit circuit(config);
    const std::size_t length = config.size.area(), shifts = circuit.shifts().area();
    const std::size_t axes = config.size.rows == 1 ? 1 : 2;
    return make_block<spike_xcorr>(
        {"spike_xcorr", 2, length, type, {axes * sizeof(float), shifts * sizeof(float)}},
        [=, circuit = std::move(circuit),
         surfaces = std::vector<double>()](const circuit_call& call) mutable {
            std::vector<correlation_circuit::peak> peaks(call.count);
            const report spent =
                with_floats(call, shifts, surfaces, [&](auto first, auto count, auto results) {
                    return circuit.run(call.first.slice(first * length, count * length),
                                       call.second.slice(first * length, count * length),
                                       std::span(peaks).subspan(first, count), results);
                });
            write_shifts(peaks, axes, call.out<float>(0).data());
            return spent;
        });
}

} // namespace

spike_max::sptr spike_max::make(int vlen,
                                item_type type,
                                std::int64_t levels,
                                double low,
                                double resolution,
                                int digits,
                                int neurons)
{
    const auto config = order_of(vlen, type, levels, low, resolution, digits);
    return make_picker<spike_max>(
        "spike_max", config, 1,
        extremum_circuit(extremum_circuit::goal::greatest, config, as_count("neurons", neurons)));
}

spike_min::sptr spike_min::make(int vlen,
                                item_type type,
                                std::int64_t levels,
                                double low,
                                double resolution,
                                int digits,
                                int neurons)
{
    const auto config = order_of(vlen, type, levels, low, resolution, digits);
    return make_picker<spike_min>(
        "spike_min", config, 1,
        extremum_circuit(extremum_circuit::goal::least, config, as_count("neurons", neurons)));
}

spike_sort::sptr spike_sort::make(
    int vlen, item_type type, std::int64_t levels, double low, double resolution, int digits)
{
    const auto config = order_of(vlen, type, levels, low, resolution, digits);
    return make_picker<spike_sort>("spike_sort", config, config.length, sort_circuit(config));
}

spike_median::sptr spike_median::make(int vlen, item_type type, int window, int rows)
{
    const extent image = image_of(vlen, rows);
    const std::size_t side = as_count("window", window);
    if (side == 0) {
        const order_config config{image.area(), type, {}, keep_going};
        return make_picker<spike_median>("spike_median", config, 1, median_circuit(config));
    }
    const circuit_ports ports{
        "spike_median", 1, image.area(), type, {image.area() * size_of(type)}};
    if (vlen == 1)
        return make_block<spike_median>(
            ports,
            [filter = std::make_shared<running_median>(side, type, keep_going)](
                const circuit_call& call) { return filter->run(call.first, call.outputs[0]); });
    const filter_config config{{rows == 1 ? 1 : side, side}, type, keep_going};
    return make_block<spike_median>(
        ports, [filter = std::make_shared<median_filter>(config), image](const circuit_call& call) {
            return filter->run(call.first, image, call.outputs[0]);
        });
}

spike_similarity::sptr spike_similarity::make(int vlen,
                                              const std::vector<double>& templates,
                                              item_type type,
                                              double resolution)
{
    const std::size_t length = length_of(vlen);
    similarity_circuit circuit({templates, length}, resolution, keep_going);
    const std::size_t size = circuit.templates().size();
    return make_block<spike_similarity>(
        {"spike_similarity", 1, length, type, {sizeof(index_type), size * sizeof(float)}},
        [=, circuit = std::move(circuit),
         distances = std::vector<double>()](const circuit_call& call) mutable {
            return with_floats(call, size, distances, [&](auto first, auto count, auto results) {
                return circuit.run(call.first.slice(first * length, count * length),
                                   call.out<index_type>(0).subspan(first, count), results);
            });
        });
}

spike_knn::sptr spike_knn::make(int vlen,
                                const std::string& path,
                                item_type type,
                                int k,
                                const std::vector<double>& templates,
                                const std::vector<int>& labels,
                                double resolution)
{
    require(path.empty() != templates.empty(), "give either a file or templates");
    const std::size_t voters = as_count("k", k);
    auto circuit =
        path.empty()
            ? knn_circuit({templates, length_of(vlen)}, labels,
                          {voters ? voters : knn_circuit::config{}.k, resolution, keep_going})
            : knn_circuit::load(path, keep_going);
    require_features(path, circuit.templates().features(), vlen);
    if (voters)
        circuit.set_k(voters);
    return gnuradio::make_block_sptr<knn_impl>(
        circuit_ports{"spike_knn", 1, length_of(vlen), type, {sizeof(index_type)}},
        std::move(circuit));
}

spike_art::sptr spike_art::make(int vlen,
                                const std::string& path,
                                item_type type,
                                bool fuzzy,
                                double vigilance,
                                double learning_rate,
                                int max_categories,
                                double resolution,
                                double full_scale,
                                bool learn,
                                const std::string& save_path)
{
    const art_circuit::config config{.features = length_of(vlen),
                                     .kind = fuzzy ? art_circuit::mode::fuzzy
                                                   : art_circuit::mode::nearest,
                                     .vigilance = vigilance,
                                     .learning_rate = learning_rate,
                                     .max_categories = as_count("max_categories", max_categories),
                                     .resolution = resolution,
                                     .full_scale = full_scale,
                                     .policy = keep_going};
    auto circuit = path.empty() ? art_circuit(config) : art_circuit::load(path, keep_going);
    require_features(path, circuit.settings().features, vlen);
    return gnuradio::make_block_sptr<art_impl>(
        circuit_ports{"spike_art", 1, config.features, type, {sizeof(index_type), 1}},
        std::move(circuit), learn, save_path);
}

spike_xcorr::sptr spike_xcorr::make(
    int vlen, item_type type, int max_shift, int rows, bool subtract_mean, int window, int overlap)
{
    const extent size = image_of(vlen, rows);
    const std::size_t reach = as_count("max_shift", max_shift);
    if (window == 0)
        return make_correlator({size, {rows == 1 ? 0 : reach, reach}, subtract_mean, keep_going},
                               type);
    return make_piv({size, as_count("window", window), as_count("overlap", overlap), reach,
                     subtract_mean, keep_going},
                    type);
}

lif_module::sptr lif_module::make(int vlen,
                                  const std::vector<double>& weights,
                                  item_type type,
                                  const std::vector<double>& bias,
                                  double threshold,
                                  double leak,
                                  int max_ticks)
{
    lif_circuit circuit({weights, length_of(vlen)}, bias,
                        {threshold, leak, as_count("max_ticks", max_ticks), keep_going});
    const std::size_t size = circuit.weights().size();
    return make_block<lif_module>(
        {"lif_module", 1, length_of(vlen), type, {size * sizeof(index_type)}},
        [circuit = std::move(circuit), size](const circuit_call& call) mutable {
            return circuit.run(call.first, call.out<index_type>(0, size));
        });
}

} // namespace gr::neurojscc
