// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::neurojscc {

// The kinds of number that the spiking algorithms take.
enum class item_type { uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64 };

} // namespace gr::neurojscc
