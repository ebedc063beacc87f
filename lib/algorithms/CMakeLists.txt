# SPDX-License-Identifier: GPL-3.0-or-later
neurojscc_folder(algorithms USES core)
