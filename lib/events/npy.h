// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// NumPy's .npy arrays.

#include "events/byte_stream.h"

#include <functional>
#include <vector>

namespace gr::neurojscc::events {

struct scalar_type {
    char kind = 'u'; // NumPy's letter: b, i, u, f, U, S or V
    std::size_t bytes = 1;
    bool is_big_endian = false;

    bool is_number() const;
    // Converts values that lie `stride` bytes apart. Integers are not read from floats.
    void load(const std::uint8_t* first, std::size_t stride, std::span<double> values) const;
    void load(const std::uint8_t* first, std::size_t stride, std::span<std::int64_t> values) const;
};

struct array_field {
    std::string name; // empty in an array that is not structured
    scalar_type type;
    std::size_t offset = 0;
};

struct array_header {
    std::vector<array_field> fields;
    bool is_structured = false;
    bool is_fortran_order = false;
    std::vector<std::size_t> shape;
    std::size_t item_bytes = 0;
    std::size_t items = 1;

    // From the header's dictionary, which starts at `offset` in the file called `name`.
    static array_header parse(const std::string& name, std::uint64_t offset, std::string_view text);
    // Leaves the stream at the first value.
    static array_header read(byte_stream& in);

    const scalar_type& type() const { return fields[0].type; }
};

struct stored_array {
    std::string name;
    array_header header;
    // A new stream, at the first value.
    std::function<byte_stream()> open;

    // From a function that opens a whole .npy file.
    static stored_array from_file(const std::function<byte_stream()>& open_file);
};

} // namespace gr::neurojscc::events
