# SPDX-License-Identifier: GPL-3.0-or-later
find_package(pybind11 REQUIRED)
include(GrPython)
set(GR_PYTHON_DIR ${GR_PYTHON_DIR} PARENT_SCOPE)
set(package ${CMAKE_CURRENT_BINARY_DIR}/gnuradio/neurojscc)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cc)
add_library(_native MODULE ${bindings})
pybind11_extension(_native)
target_link_libraries(_native PRIVATE pybind11::module gnuradio-neurojscc)
# conda-forge's GNU Radio blanks pybind11's ABI tag. With any other, its block types are unknown.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake blank_abi_tag REGEX "PYBIND11_BUILD_ABI=\"\"")
if(blank_abi_tag)
    target_compile_definitions(_native PRIVATE PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
endif()
# Bindings only forward calls, and optimising them would double their build time.
target_compile_options(_native PRIVATE -O1 -fvisibility=hidden)
# But a call of a circuit may take under a microsecond.
set_source_files_properties(bindings/algorithms.cc PROPERTIES COMPILE_OPTIONS -O2)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

add_executable(time_link ${PROJECT_SOURCE_DIR}/bench/time_link.cc)
target_link_libraries(time_link PRIVATE gnuradio-neurojscc)
set_target_properties(time_link PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${package})

# The build tree's package links to the sources, so an edit needs no rebuild.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/neurojscc neurojscc/*.py)
foreach(entry ${entries} algorithms cli bench sweep)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/neurojscc/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bench ${package}/peers SYMBOLIC)

set(SITE_FROM_BIN ../python)
configure_file(${PROJECT_SOURCE_DIR}/cmake/neurojscc.py.in ${PROJECT_BINARY_DIR}/bin/neurojscc @ONLY)

# All that the commands need.
add_custom_target(module DEPENDS _native)

# The model that every block defaults to. It sits beside the library, which finds it from there.
if(NOT NEUROJSCC_SANITIZE)
    set(demo_model ${PROJECT_BINARY_DIR}/lib/gr-neurojscc/demo.safetensors)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gr-neurojscc)
    add_custom_command(OUTPUT ${demo_model}
        COMMAND ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}
            ${PYTHON_EXECUTABLE} -m gnuradio.neurojscc train --data synthetic --epochs 5 --quiet
            --out ${demo_model} >/dev/null
        DEPENDS ${PROJECT_SOURCE_DIR}/lib/link/presets.cc ${PROJECT_SOURCE_DIR}/lib/link/model_file.cc
        COMMENT "Training the demo model")
    add_custom_target(demo_model ALL DEPENDS ${demo_model})
    add_dependencies(demo_model _native)
    add_dependencies(module demo_model)
endif()
