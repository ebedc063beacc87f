# SPDX-License-Identifier: GPL-3.0-or-later
pkg_check_modules(FILE_FORMATS REQUIRED IMPORTED_TARGET GLOBAL
    libisal liblz4 libzip libzstd pugixml sndfile)
neurojscc_folder(events USES core LINKS PkgConfig::FILE_FORMATS)
