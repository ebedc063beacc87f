# SPDX-License-Identifier: GPL-3.0-or-later
neurojscc_folder(core LINKS
    fmt::fmt nlohmann_json::nlohmann_json PkgConfig::HIGHWAY PkgConfig::XXHASH Threads::Threads)
