# SPDX-License-Identifier: GPL-3.0-or-later
# find_package(gnuradio-neurojscc) gives the target gnuradio::gnuradio-neurojscc.
include(CMakeFindDependencyMacro)
find_dependency(Gnuradio 3.10)
find_dependency(fmt)
find_dependency(nlohmann_json)
include(${CMAKE_CURRENT_LIST_DIR}/gnuradio-neurojsccTargets.cmake)
