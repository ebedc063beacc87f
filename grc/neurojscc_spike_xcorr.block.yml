# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_xcorr
label: Spike Cross-Correlation
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '64'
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
- id: max_shift
  label: Largest shift (samples)
  dtype: int
  default: '8'
- id: rows
  label: Image rows
  dtype: int
  default: '1'
- id: subtract_mean
  label: Subtract means
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: window
  label: PIV window (0 = none)
  dtype: int
  default: '0'
  hide: ${ 'all' if rows == 1 and not window else 'none' }
- id: overlap
  label: PIV overlap
  dtype: int
  default: '0'
  hide: ${ 'all' if not window else 'none' }

inputs:
- label: f
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }
- label: g
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: shift
  domain: stream
  dtype: float
  vlen: ${ 2 * ((rows - window) // (window - overlap) + 1) * ((vlen // rows - window) // (window - overlap) + 1) if window else min(rows, 2) }
- label: corr
  domain: stream
  dtype: float
  vlen: ${ (2 * max_shift + 1) ** min(rows, 2) }
  optional: true
  hide: ${ window > 0 }

asserts:
- ${ vlen >= 1 }
- ${ rows >= 1 and vlen % rows == 0 }
- ${ window == 0 or 0 <= overlap < window <= min(rows, vlen // rows) }
- ${ 0 <= max_shift < (window or (vlen if rows == 1 else min(rows, vlen // rows))) }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_xcorr(vlen=${vlen}, type=${type}, max_shift=${max_shift}, rows=${rows},
        subtract_mean=${subtract_mean}, window=${window}, overlap=${overlap})

documentation: |-
  How far g has moved from f, in samples, with a fraction: one coincidence detector for each
  shift, and the first to fire wins. The second output is the correlation, the sum of f(m) g(m +
  n), from the lowest shift n to the highest. The shift is NaN if the two have nothing in common.
  A NaN or an infinity is taken as 0.

  For images a shift is two floats, right and down. With a PIV window, the output has such a pair
  for each window, row by row; subtract the means unless the images are sparse.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
