# SPDX-License-Identifier: GPL-3.0-or-later
add_library(gnuradio-neurojscc SHARED)
set_target_properties(gnuradio-neurojscc PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(gnuradio-neurojscc PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(gnuradio-neurojscc PUBLIC
    gnuradio::gnuradio-runtime fmt::fmt nlohmann_json::nlohmann_json)

add_custom_target(unit_tests)
pkg_check_modules(CPPUNIT IMPORTED_TARGET cppunit)
find_library(RAPIDCHECK_LIBRARY rapidcheck)
add_library(test_main OBJECT EXCLUDE_FROM_ALL testing/main.cc)

# Builds one folder into the library, and its qa_*.cc files into a test program. USES names the
# folders that it may call; a test program links no others, which enforces the layering.
function(neurojscc_folder name)
    cmake_parse_arguments(FOLDER "" "" "USES;LINKS" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cc)
    file(GLOB tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/qa_*.cc)
    list(FILTER sources EXCLUDE REGEX "/qa_[^/]*$")
    list(TRANSFORM FOLDER_USES PREPEND neurojscc_)

    add_library(neurojscc_${name} STATIC ${sources})
    target_include_directories(neurojscc_${name} PUBLIC
        ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(neurojscc_${name} PUBLIC ${FOLDER_USES} ${FOLDER_LINKS})
    target_sources(gnuradio-neurojscc PRIVATE $<TARGET_OBJECTS:neurojscc_${name}>)
    target_link_libraries(gnuradio-neurojscc PRIVATE ${FOLDER_LINKS})

    if(tests AND CPPUNIT_FOUND AND RAPIDCHECK_LIBRARY)
        add_executable(qa_${name} EXCLUDE_FROM_ALL ${tests})
        target_compile_options(qa_${name} PRIVATE -O1)
        target_link_libraries(qa_${name} PRIVATE
            test_main neurojscc_${name} PkgConfig::CPPUNIT ${RAPIDCHECK_LIBRARY})
        add_dependencies(unit_tests qa_${name})
        add_test(NAME qa_${name} COMMAND qa_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endif()
endfunction()

foreach(folder core events snn radio algorithms learn baselines link blocks)
    file(GLOB present CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
    if(present)
        add_subdirectory(${folder})
    endif()
endforeach()
add_subdirectory(testing/mock_usrp)
