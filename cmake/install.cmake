# SPDX-License-Identifier: GPL-3.0-or-later
# Installation, its reverse, and the Debian package. All paths are relative to the prefix, so that
# "cmake --install --prefix" needs no new build.
include(CMakePackageConfigHelpers)
set(package ${GR_PYTHON_DIR}/gnuradio/neurojscc)
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-neurojscc)
set(gnuradio_data ${CMAKE_INSTALL_DATADIR}/gnuradio)

file(RELATIVE_PATH library_from_package /${package} /${CMAKE_INSTALL_LIBDIR})
set_property(TARGET _native time_link PROPERTY INSTALL_RPATH $ORIGIN/${library_from_package})
set_property(TARGET _native time_link gnuradio-neurojscc PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gnuradio-neurojscc EXPORT targets)
install(TARGETS _native time_link DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/lib/gr-neurojscc/demo.safetensors
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/gr-neurojscc)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY python/neurojscc/ DESTINATION ${package} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY bench/ DESTINATION ${package}/peers PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION ${gnuradio_data}/grc/blocks)
install(DIRECTORY examples/ DESTINATION ${gnuradio_data}/examples/neurojscc
    PATTERN __pycache__ EXCLUDE PATTERN *.cf32 EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md CITATION.cff LICENSE TYPE DOC)

file(RELATIVE_PATH SITE_FROM_BIN /${CMAKE_INSTALL_BINDIR} /${GR_PYTHON_DIR})
configure_file(cmake/neurojscc.py.in to_install/neurojscc @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/to_install/neurojscc TYPE BIN)

write_basic_package_version_file(gnuradio-neurojsccConfigVersion.cmake
    COMPATIBILITY SameMinorVersion)
install(EXPORT targets NAMESPACE gnuradio:: FILE gnuradio-neurojsccTargets.cmake DESTINATION ${config})
install(FILES cmake/gnuradio-neurojsccConfig.cmake
    ${PROJECT_BINARY_DIR}/gnuradio-neurojsccConfigVersion.cmake DESTINATION ${config})

add_custom_target(uninstall COMMAND ${CMAKE_COMMAND}
    -DMANIFEST=${PROJECT_BINARY_DIR}/install_manifest.txt -P ${CMAKE_CURRENT_LIST_DIR}/uninstall.cmake
    COMMENT "Uninstalling" VERBATIM)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gr-neurojscc contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "all-spike wireless inference for GNU Radio")
set(CPACK_PACKAGE_DESCRIPTION "Spiking encoders and decoders, trained together through an impulse
radio's channel, as GNU Radio blocks, a Python module and the neurojscc command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gnuradio, gir1.2-gtk-3.0, python3, python3-matplotlib, python3-numpy, python3-pyqtgraph, python3-tqdm")
# Programs that Companion generates print a warning without libX11.so.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libx11-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gnuradio-dev, nlohmann-json3-dev, python3-mpi4py, python3-scipy")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_LIST_DIR}/debian/postinst ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
include(CPack)
