// SPDX-License-Identifier: GPL-3.0-or-later
// The model loader. Hardly any changed file would get past the checksum, so it is put right first.
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/model.h>

#include <xxhash.h>

#include <cstring>

using namespace gr::neurojscc;

namespace {

void reseal(std::string& file)
{
    constexpr std::size_t checksum_at =
        8 + std::string_view(R"({"__metadata__":{"checksum":")").size();
    constexpr std::size_t covered_from = checksum_at + 16;
    // The header's length too, so that edits may make it longer or shorter.
    const auto last_entry = file.find("]}}");
    if (last_entry == std::string::npos || last_entry < covered_from)
        return;
    const std::uint64_t length =
        std::min(file.find_first_not_of(' ', last_entry + 3), file.size()) - 8;
    std::memcpy(file.data(), &length, sizeof length);
    const auto checksum = XXH3_64bits(file.data() + covered_from, file.size() - covered_from);
    file.replace(checksum_at, covered_from - checksum_at, fmt::format("{:016x}", checksum));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    std::string text(data, data + size);
    reseal(text);
    const std::vector file(text.begin(), text.end()); // exactly as long, for the sanitizer
    try {
        link::model::parse(std::as_bytes(std::span(file))).front_end.describe();
    } catch (const error&) { // NOLINT(bugprone-empty-catch): refusing is the right answer
    }
    return 0;
}
