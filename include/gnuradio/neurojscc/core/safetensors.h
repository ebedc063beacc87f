// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/aligned.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace gr::neurojscc {

// What kind of file a safetensors container holds, such as "model", and in which version.
struct file_format {
    std::string kind;
    int version = 1;
};

// Writes f32 tensors and a description as a safetensors file, with a checksum over all of it.
class tensor_writer
{
public:
    // The values must outlive the writer.
    void add(std::string name, std::vector<std::size_t> shape, std::span<const float> values);
    // Atomically.
    void save(const std::filesystem::path& path,
              const file_format& format,
              const std::string& description) const;

private:
    struct tensor {
        std::string name;
        std::vector<std::size_t> shape;
        std::span<const float> values;
    };
    std::vector<tensor> d_tensors;
};

// Reads what tensor_writer wrote. Refuses anything cut short, altered, of another kind or newer.
class tensor_reader
{
public:
    // The bytes must outlive the reader.
    tensor_reader(std::span<const std::byte> file, const file_format& format);

    const std::string& description() const { return d_description; }
    // Refuses a tensor that is missing, has another size, or holds a NaN or an infinity.
    void read(const std::string& name, std::span<float> values) const;
    aligned_vector<float> values(const std::string& name, std::size_t count) const;

private:
    std::span<const std::byte> bytes_of(const std::string& name, std::size_t count) const;

    std::string d_description;
    std::map<std::string, std::span<const std::byte>> d_tensors;
};

} // namespace gr::neurojscc
