# SPDX-License-Identifier: GPL-3.0-or-later
neurojscc_folder(baselines USES learn)

# gr-fec's parity matrix is compiled in, so that a model cannot change with the installation.
find_file(LDPC_MATRIX n_1800_k_0902_gap_28.alist PATH_SUFFIXES share/gnuradio/fec/ldpc REQUIRED)
file(READ ${LDPC_MATRIX} matrix)
file(CONFIGURE OUTPUT ldpc_matrix.inc CONTENT "R\"(@matrix@)\"\n" @ONLY)
target_include_directories(neurojscc_baselines PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
