// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace gr::neurojscc {
namespace fs = std::filesystem;

atomic_file::atomic_file(const fs::path& path)
{
    // Renaming onto a link, a folder or a device would replace it rather than write to it.
    std::error_code problem;
    d_path = fs::weakly_canonical(fs::absolute(path, problem), problem);
    require(!problem, "cannot write '{}': {}", path.string(), problem.message());
    const auto earlier = fs::status(d_path, problem);
    require(!fs::exists(earlier) || fs::is_regular_file(earlier),
            "cannot write '{}': it is not a regular file", path.string());

    d_draft = d_path.parent_path() / fmt::format(".neurojscc-{:08x}.part", std::random_device()());
    const auto mode = fs::exists(earlier) ? static_cast<mode_t>(earlier.permissions()) : 0666;
    d_descriptor = ::open(d_draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    check(d_descriptor >= 0);
}

atomic_file::~atomic_file()
{
    ::close(d_descriptor);
    ::unlink(d_draft.c_str());
}

void atomic_file::write(std::span<const std::byte> bytes)
{
    overwrite(d_size, bytes);
    d_size += bytes.size();
}

void atomic_file::overwrite(std::size_t offset, std::span<const std::byte> bytes)
{
    for (std::size_t done = 0; done < bytes.size();) {
        const auto written = ::pwrite(d_descriptor, bytes.data() + done, bytes.size() - done,
                                      static_cast<off_t>(offset + done));
        check(written > 0);
        done += written;
    }
}

void atomic_file::commit()
{
    check(::fsync(d_descriptor) == 0 && ::rename(d_draft.c_str(), d_path.c_str()) == 0);
}

void atomic_file::check(bool succeeded) const
{
    if (!succeeded)
        fail("cannot write '{}': {}", d_path.string(), std::generic_category().message(errno));
}

mapped_file::mapped_file(const fs::path& path)
{
    std::error_code problem;
    d_size = fs::file_size(path, problem);
    require(!problem, "cannot read '{}': {}", path.string(), problem.message());
    if (d_size == 0)
        return;
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    d_memory = descriptor < 0 ? MAP_FAILED
                              : ::mmap(nullptr, d_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    problem.assign(errno, std::generic_category());
    ::close(descriptor);
    require(d_memory != MAP_FAILED, "cannot read '{}': {}", path.string(), problem.message());
}

mapped_file::~mapped_file()
{
    if (d_memory)
        ::munmap(d_memory, d_size);
}

} // namespace gr::neurojscc
