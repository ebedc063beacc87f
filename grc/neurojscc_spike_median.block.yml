# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_median
label: Spike Median
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '9'
- id: type
  label: Type
  dtype: enum
  default: neurojscc.item_type.float32
  options: [neurojscc.item_type.uint8, neurojscc.item_type.int8, neurojscc.item_type.int16,
    neurojscc.item_type.int32, neurojscc.item_type.float32]
  option_labels: [Byte, Signed byte, Short, Int, Float]
  option_attributes:
    port: [byte, byte, short, int, float]
  hide: part
- id: window
  label: Window (0 = whole vector)
  dtype: int
  default: '0'
- id: rows
  label: Image rows
  dtype: int
  default: '1'
  hide: ${ 'all' if not window or vlen == 1 else 'none' }

inputs:
- label: in
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: out
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen if window else 1 }
- label: index
  domain: stream
  dtype: int
  optional: true
  hide: ${ window > 0 }

asserts:
- ${ vlen >= 1 }
- ${ window >= 0 }
- ${ (window or vlen) % 2 == 1 }
- ${ rows >= 1 and vlen % rows == 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_median(vlen=${vlen}, type=${type}, window=${window}, rows=${rows})

documentation: |-
  The exact median, by the SpikeOpt circuit. A NaN ranks below all numbers.

  With Window at 0: the median of each vector, whose length must be odd, and its index.

  With an odd Window and a vector length of 1: the median of the stream's latest samples. It lags
  by half a window.

  With an odd Window and longer vectors: a median filter along each vector, or over a square
  window if the vector is an image of several rows. Borders repeat the nearest value.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
