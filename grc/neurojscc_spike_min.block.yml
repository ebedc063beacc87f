# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_min
label: Spike Min
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '8'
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
- id: levels
  label: Levels (0 = exact)
  dtype: int
  default: '0'
  hide: ${ 'none' if levels else 'part' }
- id: low
  label: Lowest value
  dtype: real
  default: '0.0'
  hide: ${ 'all' if not levels else 'none' }
- id: resolution
  label: Resolution (per level)
  dtype: real
  default: '1.0'
  hide: ${ 'all' if not levels else 'none' }
- id: digits
  label: Digits (0 = automatic)
  dtype: int
  default: '0'
  category: Advanced
  hide: part
- id: neurons
  label: Neurons (0 = one each)
  dtype: int
  default: '0'
  category: Advanced
  hide: part

inputs:
- label: in
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: value
  domain: stream
  dtype: ${ type.port }
- label: index
  domain: stream
  dtype: int
  optional: true

asserts:
- ${ vlen >= 1 }
- ${ 0 <= levels <= 2**31 }
- ${ resolution > 0 }
- ${ levels > 0 or (low == 0 and resolution == 1) }
- ${ 0 <= digits <= 64 }
- ${ neurons == 0 or neurons >= min(2, vlen) }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_min(vlen=${vlen}, type=${type}, levels=${levels}, low=${low},
        resolution=${resolution}, digits=${digits}, neurons=${neurons})

documentation: |-
  The least value of each vector, and its index: its neuron is the first to fire. Ties go to the
  lowest index. With fewer neurons than values the race has rounds.

  With Levels at 0, every value of the type has a level of its own, so the answer is exact.
  Otherwise a value's level is (value - Lowest value) / Resolution, rounded; a value outside the
  range takes the nearest level. A NaN fires as late as possible. A level is sent as Digits races;
  by default one up to 65,536 levels, and beyond that one for each byte.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
