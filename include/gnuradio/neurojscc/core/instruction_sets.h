// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::neurojscc {

// Keeps every kernel from anything newer, to time what other processors would run.
void limit_to_avx2();

} // namespace gr::neurojscc
