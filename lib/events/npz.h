// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "events/npy.h"

#include <optional>

struct zip;

namespace gr::neurojscc::events {

// A zip file of .npy arrays. It and its arrays belong to one thread at a time.
class npz_archive
{
public:
    explicit npz_archive(const std::filesystem::path& path);
    // The bytes must outlive the archive and its arrays.
    npz_archive(std::string name, byte_span file);

    const std::string& name() const { return d_name; }
    // Without ".npy".
    std::vector<std::string> members() const;
    bool has(const std::string& member) const;
    stored_array array(const std::string& member) const;

private:
    std::string d_name;
    std::shared_ptr<zip> d_archive;
};

} // namespace gr::neurojscc::events
