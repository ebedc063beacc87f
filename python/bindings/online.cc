// SPDX-License-Identifier: GPL-3.0-or-later
#include "link.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/online_link.h>
#include <gnuradio/neurojscc/online_decoder.h>
#include <gnuradio/neurojscc/online_encoder.h>

#include <pybind11/stl/filesystem.h>

#include <mutex>

using namespace gr::neurojscc;
using std::filesystem::path;

namespace {

// Both ends of a link, an example at a time. Python checks the arrays' shapes and the calls' order.
class online_pair
{
public:
    online_pair(const link_handle& start, const std::string& changes, bool frozen, bool rewarded)
        : d_model(*start.get()), d_settings(link::online_settings_of(d_model, changes)),
          d_sender(d_model, d_settings, frozen), d_receiver(d_model, d_settings, rewarded)
    {
    }

    dense_array<std::uint8_t> encode(const dense_array<std::uint8_t>& spikes,
                                     std::uint64_t seed,
                                     std::uint64_t index,
                                     double pace)
    {
        const std::size_t steps = spikes.size() / d_model.inputs();
        dense_array<std::uint8_t> sent({steps, d_model.lanes()});
        auto* out = sent.mutable_data();
        exclusively([&] {
            d_sender.begin({seed, 0, index, pace});
            d_receiver.begin({seed, 0, index, pace});
            for (std::size_t t = 0; t < steps; ++t)
                out = std::ranges::copy(d_sender.send(view(spikes).subspan(t * d_model.inputs())),
                                        out)
                          .out;
        });
        return sent;
    }

    py::tuple decode(const dense_array<std::uint8_t>& detected)
    {
        const std::size_t steps = detected.size() / d_model.lanes();
        dense_array<std::uint8_t> spikes({steps, d_model.classes.size()});
        dense_array<float> potentials({steps, d_model.classes.size()});
        auto* fired = spikes.mutable_data();
        auto* levels = potentials.mutable_data();
        exclusively([&] {
            const auto& neurons = d_receiver.rule().neurons();
            for (std::size_t t = 0; t < steps; ++t) {
                const auto step = view(detected).subspan(t * d_model.lanes());
                fired = std::ranges::copy(d_receiver.receive(step), fired).out;
                levels =
                    std::ranges::copy(neurons.potentials(d_model.decoder.output_index()), levels)
                        .out;
            }
        });
        return py::make_tuple(spikes, potentials);
    }

    void learn(const dense_array<float>& losses, const dense_array<float>& errors)
    {
        exclusively([&] {
            const std::size_t classes = d_model.classes.size();
            for (std::size_t t = 0; t < errors.size() / classes; ++t)
                d_receiver.rule().teach(t, view(errors).subspan(t * classes, classes));
            d_receiver.rule().learn(view(losses));
            d_sender.learn(view(losses));
            d_receiver.finish();
            d_sender.finish();
        });
    }

    link_handle model()
    {
        const std::lock_guard lock(d_mutex);
        return link_handle(d_model);
    }

    double density()
    {
        const std::lock_guard lock(d_mutex);
        return d_sender.density();
    }

private:
    void exclusively(const std::function<void()>& work)
    {
        const py::gil_scoped_release released;
        const std::lock_guard lock(d_mutex);
        work();
    }

    link::model d_model;
    learn::online_settings d_settings;
    link::online_sender d_sender;
    link::online_receiver d_receiver;
    std::mutex d_mutex;
};

template <class Block>
auto bind_learning_block(py::module_& module, const char* name, const char* purpose)
{
    return py::class_<Block, gr::sync_block, gr::block, gr::basic_block, std::shared_ptr<Block>>(
               module, name, purpose)
        .def(
            "save", [](const Block& self, const path& file) { self.save(file); }, "path"_a,
            without_gil(), "Write the model. If the file holds this link, replace only this end.")
        .def("learnt", &Block::learnt, "Examples learnt from.")
        .def("missed", &Block::missed, "Examples that taught nothing, for want of a message.");
}

} // namespace

void bind_online(py::module_& module)
{
    py::class_<online_pair>(module, "_OnlinePair")
        .def(py::init<const link_handle&, const std::string&, bool, bool>())
        .def("encode", &online_pair::encode)
        .def("decode", &online_pair::decode)
        .def("learn", &online_pair::learn)
        .def("model", &online_pair::model)
        .def("density", &online_pair::density);

    bind_learning_block<online_encoder>(module, "online_encoder",
                                        "An snn_encoder that learns from the messages on 'signal'.")
        .def(py::init([](const path& model, std::uint64_t seed, const std::string& settings,
                         const path& out, int latency, double timeout) {
                 return online_encoder::make(model, seed, settings, out, latency, timeout);
             }),
             "model"_a = "demo", "seed"_a = 0, "settings"_a = "{}", "out"_a = "", "latency"_a = 1,
             "timeout"_a = 5.0);

    bind_learning_block<online_decoder>(
        module, "online_decoder",
        "An snn_decoder that learns from the labels on 'truth', and sends its loss on 'signal'.")
        .def(py::init([](const path& model, std::uint64_t seed, const std::string& settings,
                         const path& out, double timeout) {
                 return online_decoder::make(model, seed, settings, out, timeout);
             }),
             "model"_a = "demo", "seed"_a = 0, "settings"_a = "{}", "out"_a = "",
             "timeout"_a = 2.0);
}
