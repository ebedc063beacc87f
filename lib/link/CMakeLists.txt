# SPDX-License-Identifier: GPL-3.0-or-later
neurojscc_folder(link USES events radio learn baselines LINKS ${CMAKE_DL_LIBS})
