// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/core/safetensors.h>

#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <cmath>
#include <cstring>
#include <memory>

namespace gr::neurojscc {
namespace {
using nlohmann::json;
using byte_span = std::span<const std::byte>;

constexpr std::size_t length_bytes = 8;
constexpr std::size_t longest_header = 16 << 20; // bytes
constexpr int deepest_header = 8;                // levels of nesting

// The header opens with the checksum, so that it can cover every byte after itself.
constexpr std::string_view opening = R"({"__metadata__":{"checksum":")";
constexpr std::size_t checksum_digits = 16;
constexpr std::size_t covered_from = opening.size() + checksum_digits; // in the header

std::string checksum(const std::vector<byte_span>& parts)
{
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                         XXH3_freeState);
    XXH3_64bits_reset(state.get());
    for (const auto part : parts)
        XXH3_64bits_update(state.get(), part.data(), part.size());
    return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

std::string_view header_text(byte_span file, const file_format& format)
{
    std::uint64_t length = 0;
    require(file.size() > length_bytes, "it is empty or truncated");
    std::memcpy(&length, file.data(), length_bytes);
    require(length <= longest_header && file[length_bytes] == std::byte{'{'},
            "it is not a neurojscc {}", format.kind);
    require(length <= file.size() - length_bytes, "it is truncated");
    return {reinterpret_cast<const char*>(file.data()) + length_bytes, length};
}

json parse_header(std::string_view text)
{
    return json::parse(text, [](int depth, json::parse_event_t, json&) {
        require(depth < deepest_header, "its header is damaged");
        return true;
    });
}

} // namespace

void tensor_writer::add(std::string name,
                        std::vector<std::size_t> shape,
                        std::span<const float> values)
{
    d_tensors.push_back({std::move(name), std::move(shape), values});
}

void tensor_writer::save(const std::filesystem::path& path,
                         const file_format& format,
                         const std::string& description) const
{
    nlohmann::ordered_json header;
    header["__metadata__"] = {{"checksum", std::string(checksum_digits, '0')},
                              {"format", "neurojscc " + format.kind},
                              {"version", std::to_string(format.version)},
                              {"description", description}};
    std::vector<byte_span> covered(1);
    std::size_t offset = 0;
    for (const auto& [name, shape, values] : d_tensors) {
        header[name] = {{"dtype", "F32"},
                        {"shape", shape},
                        {"data_offsets", {offset, offset + values.size_bytes()}}};
        covered.push_back(std::as_bytes(values));
        offset += values.size_bytes();
    }
    std::string text = header.dump();
    text.resize(round_up(text.size(), length_bytes), ' ');
    require(text.size() <= longest_header, "the {}'s description is over the limit of {} bytes",
            format.kind, longest_header);
    covered.front() = std::as_bytes(std::span(text)).subspan(covered_from);
    checksum(covered).copy(text.data() + opening.size(), checksum_digits);

    atomic_file file(path);
    const std::uint64_t length = text.size();
    file.write(std::as_bytes(std::span(&length, 1)));
    file.write(text.substr(0, covered_from));
    for (const auto part : covered)
        file.write(part);
    file.commit();
}

tensor_reader::tensor_reader(byte_span file, const file_format& format)
try {
    const auto text = header_text(file, format);
    const auto header = parse_header(text);
    const auto metadata = header.value("__metadata__", json::object());
    require(metadata.value("format", "") == "neurojscc " + format.kind, "it is not a neurojscc {}",
            format.kind);
    const int version = parse_header(metadata.at("version").get<std::string>());
    require(version <= format.version,
            "it has format version {}, and this gr-neurojscc reads up to {}: use a newer one",
            version, format.version);

    const auto data = file.subspan(length_bytes + text.size());
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__")
            continue;
        const std::pair<std::size_t, std::size_t> range = entry.at("data_offsets");
        require(range.first <= range.second && range.second <= data.size(), "it is truncated");
        d_tensors[name] = data.subspan(range.first, range.second - range.first);
    }
    require(text.starts_with(opening) && text.substr(opening.size(), checksum_digits) ==
                                             checksum({file.subspan(length_bytes + covered_from)}),
            "its checksum does not match: it was altered or damaged");
    d_description = metadata.at("description");
} catch (const json::exception&) {
    fail("its header is damaged");
}

byte_span tensor_reader::bytes_of(const std::string& name, std::size_t count) const
{
    const auto found = d_tensors.find(name);
    require(found != d_tensors.end() && found->second.size() == count * sizeof(float),
            "it has no tensor '{}' of {} values", name, count);
    return found->second;
}

void tensor_reader::read(const std::string& name, std::span<float> values) const
{
    const auto bytes = bytes_of(name, values.size());
    std::copy_n(bytes.data(), bytes.size(), std::as_writable_bytes(values).data());
    std::size_t finite = 0;
    for (const float value : values)
        finite += std::isfinite(value);
    require(finite == values.size(), "its tensor '{}' holds NaN or infinity", name);
}

aligned_vector<float> tensor_reader::values(const std::string& name, std::size_t count) const
{
    aligned_vector<float> values(bytes_of(name, count).size() / sizeof(float));
    read(name, values);
    return values;
}

} // namespace gr::neurojscc
