# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.16)
project(slot_link LANGUAGES CXX C)

find_package(gnuradio-neurojscc 0.1 REQUIRED)

add_executable(slot_link slot_link.cc)
target_link_libraries(slot_link PRIVATE gnuradio::gnuradio-neurojscc)
# The blocks' headers need C++17, and those in the subfolders C++20.
target_compile_features(slot_link PRIVATE cxx_std_20)
