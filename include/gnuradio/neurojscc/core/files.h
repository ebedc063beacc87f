// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

namespace gr::neurojscc {

// A file that appears under its name whole or not at all. Until commit(), an earlier file of that
// name is untouched, whether the writer fails, is destroyed or is killed.
class atomic_file
{
public:
    explicit atomic_file(const std::filesystem::path& path);
    atomic_file(const atomic_file&) = delete;
    atomic_file& operator=(const atomic_file&) = delete;
    ~atomic_file();

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    // Replaces bytes already written, such as a count in a header.
    void overwrite(std::size_t offset, std::span<const std::byte> bytes);
    void commit();

private:
    void check(bool succeeded) const;

    std::filesystem::path d_path;
    std::filesystem::path d_draft;
    int d_descriptor = -1;
    std::size_t d_size = 0;
};

// A whole file, read-only, paged in as it is used.
class mapped_file
{
public:
    explicit mapped_file(const std::filesystem::path& path);
    mapped_file(const mapped_file&) = delete;
    mapped_file& operator=(const mapped_file&) = delete;
    ~mapped_file();

    std::span<const std::byte> bytes() const
    {
        return {static_cast<const std::byte*>(d_memory), d_size};
    }

private:
    void* d_memory = nullptr;
    std::size_t d_size = 0;
};

} // namespace gr::neurojscc
