# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_similarity
label: Spike Similarity
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '2'
- id: templates
  label: Templates
  dtype: raw
  default: '[[1, 0], [0, 1]]'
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
- id: resolution
  label: Squared distance a tick
  dtype: real
  default: '1.0'
  category: Advanced
  hide: part

inputs:
- label: in
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: nearest
  domain: stream
  dtype: int
- label: distances
  domain: stream
  dtype: float
  vlen: ${ len(templates) if hasattr(templates[0], '__len__') else len(templates) // vlen }
  optional: true

asserts:
- ${ vlen >= 1 }
- ${ len(templates[0]) == vlen if hasattr(templates[0], '__len__') else len(templates) % vlen == 0 }
- ${ resolution > 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_similarity(vlen=${vlen}, templates=${templates}, type=${type},
        resolution=${resolution})

documentation: |-
  Each template has a neuron, and the nearest to the vector fires first. The outputs are its
  index, and the squared distance to each template. Ties go to the lowest index. The distance a
  tick sets the cost, never the answer. A vector with a NaN or an infinity gives -1.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
