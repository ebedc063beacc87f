# SPDX-License-Identifier: GPL-3.0-or-later
neurojscc_folder(learn USES snn LINKS ${DNNL_LIBRARY} OpenMP::OpenMP_CXX)
