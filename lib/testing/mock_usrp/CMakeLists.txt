# SPDX-License-Identifier: GPL-3.0-or-later
# A UHD device for tests, loaded through UHD_MODULE_PATH. It is not installed.
pkg_check_modules(UHD IMPORTED_TARGET uhd)
if(UHD_FOUND)
    add_library(mock_usrp MODULE device.cc streams.cc)
    target_compile_options(mock_usrp PRIVATE -O1)
    target_link_libraries(mock_usrp PRIVATE neurojscc_radio PkgConfig::UHD)
endif()
