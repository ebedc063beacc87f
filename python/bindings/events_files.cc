// SPDX-License-Identifier: GPL-3.0-or-later
#include "events.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/events/stream.h>
#include <gnuradio/neurojscc/events/writer.h>

#include <pybind11/stl/filesystem.h>
#include <sys/mman.h>

#include <mutex>

using namespace gr::neurojscc;
using namespace gr::neurojscc::events;
using std::filesystem::path;

namespace {

// Grows without copying, in huge pages: page faults would otherwise cost more than decoding.
class event_pages
{
public:
    explicit event_pages(std::size_t events) : d_capacity(events)
    {
        keep(::mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        ::madvise(d_memory, bytes(), MADV_HUGEPAGE);
    }
    event_pages(const event_pages&) = delete;
    event_pages& operator=(const event_pages&) = delete;
    ~event_pages() { ::munmap(d_memory, bytes()); }

    std::span<event> all() { return {static_cast<event*>(d_memory), d_capacity}; }
    void resize(std::size_t events)
    {
        keep(::mremap(d_memory, bytes(), events * sizeof(event), MREMAP_MAYMOVE));
        d_capacity = events;
    }

private:
    std::size_t bytes() const { return d_capacity * sizeof(event); }
    void keep(void* memory)
    {
        if (memory == MAP_FAILED)
            throw std::bad_alloc();
        d_memory = memory;
    }

    void* d_memory = nullptr;
    std::size_t d_capacity;
};

// Reads on until the end, or `enough`, or `room` is nearly full. Returns how many it then holds.
std::size_t
fill(event_reader& reader, std::span<event> room, std::size_t filled, std::size_t enough)
{
    constexpr std::size_t piece = 4096;
    for (std::size_t count = 1; count && filled < enough && room.size() - filled >= piece;
         filled += count)
        count = reader.read(room.subspan(filled, piece));
    return filled;
}

struct loaded_events {
    std::span<const event> events;
    std::unique_ptr<event_pages> owner; // if none, they lie in the thread's scratch memory
};

// Fresh pages cost more than a copy, so a short recording is read into memory that is used again.
loaded_events load(event_reader& reader, std::size_t enough)
{
    thread_local event_pages scratch(1 << 15);
    std::size_t filled = fill(reader, scratch.all(), 0, enough);
    if (filled < scratch.all().size() * 3 / 4)
        return {scratch.all().first(filled), nullptr};
    auto pages = std::make_unique<event_pages>(1 << 22);
    std::ranges::copy(scratch.all().first(filled), pages->all().begin());
    while ((filled = fill(reader, pages->all(), filled, enough)) > pages->all().size() / 2)
        pages->resize(2 * pages->all().size());
    pages->resize(filled);
    return {pages->all(), std::move(pages)};
}

py::dtype event_dtype()
{
    return py::dtype::from_args(py::cast(std::vector<std::pair<const char*, const char*>>{
        {"t", "i8"}, {"x", "i2"}, {"y", "i2"}, {"p", "i4"}}));
}

py::array to_array(loaded_events loaded)
{
    py::object owner; // with none, NumPy copies
    if (loaded.owner)
        owner = py::capsule(loaded.owner.release(),
                            [](void* pages) { delete static_cast<event_pages*>(pages); });
    return {event_dtype(), {loaded.events.size()}, loaded.events.data(), owner};
}

class python_reader
{
public:
    python_reader(const path& file, read_options options)
    {
        options.warn = [this](const std::string& warning) { d_warnings.push_back(warning); };
        d_input = open_recording(file, options);
        d_input.events();
    }

    py::array read(std::size_t enough)
    {
        loaded_events loaded;
        std::vector<std::string> warnings;
        {
            const py::gil_scoped_release released;
            const std::lock_guard lock(d_mutex);
            loaded = load(d_input.events(), enough);
            warnings.swap(d_warnings);
        }
        auto events = to_array(std::move(loaded));
        warn_in_python(warnings);
        return events;
    }

private:
    std::mutex d_mutex;
    std::vector<std::string> d_warnings;
    recording d_input;
};

void check_interrupt()
{
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0)
        throw py::error_already_set();
}

std::uint64_t convert_events(const path& source, const path& target, const read_options& options)
{
    const auto input = open_recording(source, options);
    auto& reader = input.events();
    event_writer writer(target);
    for (auto piece = reader.next(); !piece.empty(); piece = reader.next()) {
        writer.write(piece);
        check_interrupt();
    }
    writer.finish();
    return writer.events();
}

class recorder
{
public:
    recorder(const path& data, double duration, std::size_t activity, const read_options& options)
        : d_cutter(event_stream::open(data.string(), options), microseconds(duration), activity)
    {
    }

    // Listens for a moment. Returns the number of events if that completed an example.
    std::optional<std::uint64_t> poll(const path& target)
    {
        const std::lock_guard lock(d_mutex);
        const auto slice = d_cutter.next();
        if (!slice)
            return {};
        if (slice->begins)
            d_writer = std::make_unique<event_writer>(target);
        d_writer->write(slice->events);
        if (!slice->ends)
            return {};
        d_writer->finish();
        return d_writer->events();
    }

    const example_cutter& cutter() const { return d_cutter; }

private:
    static std::int64_t microseconds(double duration)
    {
        require_between("the duration in seconds", duration, 1e-6, 86'400);
        return std::llround(duration * 1e6);
    }

    std::mutex d_mutex;
    example_cutter d_cutter;
    std::unique_ptr<event_writer> d_writer;
};

// An atomic_file for a with statement, at whose end it is committed or discarded.
class python_file
{
public:
    explicit python_file(const path& target) : d_file(std::make_unique<atomic_file>(target)) {}

    void write(const dense_array<std::uint8_t>& bytes)
    {
        require(d_file != nullptr, "the file is closed");
        const py::gil_scoped_release released;
        d_file->write(std::as_bytes(view(bytes)));
    }

    void close(py::handle fault, const py::args& /*details*/)
    {
        if (const auto file = std::move(d_file); file && fault.is_none())
            file->commit();
    }

private:
    std::unique_ptr<atomic_file> d_file;
};

} // namespace

void bind_event_files(py::module_& module)
{
    py::class_<python_reader>(module, "EventReader", "What read_events and iter_events wrap.")
        .def(py::init<const path&, read_options>(), "path"_a, "options"_a)
        .def("read", &python_reader::read, "enough"_a,
             "Return at least so many events, or all that are left.");

    module.def("convert_events", &convert_events, "source"_a, "target"_a, "options"_a,
               without_gil(),
               "Write a recording as .npy or text, and return the number of its events.");

    module.def(
        "write_whole_file",
        [](const path& target, const py::bytes& content) {
            atomic_file file(target);
            file.write(std::string_view(content));
            file.commit();
        },
        "path"_a, "content"_a, "Write a file so that it appears whole or not at all.");

    py::class_<python_file>(module, "WholeFile",
                            "In a with statement, a file that appears whole or not at all.")
        .def(py::init<const path&>())
        .def("write", &python_file::write)
        .def("__enter__", [](py::object self) { return self; })
        .def("__exit__", &python_file::close);

    py::class_<recorder>(module, "Recorder", "Saves a stream's bursts of activity as recordings.")
        .def(py::init<const path&, double, std::size_t, const read_options&>(), "data"_a,
             "duration"_a, "activity"_a, "options"_a)
        .def("poll", &recorder::poll, "target"_a, without_gil(),
             "Listen for a moment. If an example was completed, return the number of its events.")
        .def_property_readonly("has_ended",
                               [](const recorder& self) { return self.cutter().has_ended(); })
        .def_property_readonly(
            "address",
            [](const recorder& self) { return file_text(self.cutter().stream().address); })
        .def("counters", [](const recorder& self) { return self.cutter().stream().counters(); });
}
