# SPDX-License-Identifier: GPL-3.0-or-later
neurojscc_folder(blocks USES algorithms link LINKS gnuradio::gnuradio-runtime)
# Blocks only forward to the library, and optimising them would lengthen the build for nothing.
target_compile_options(neurojscc_blocks PRIVATE -O1)
