# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_knn
label: Spike k-NN
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '2'
- id: path
  label: Template file
  dtype: file_open
  default: ''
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
- id: k
  label: k (0 = the file's, or 3)
  dtype: int
  default: '0'
- id: templates
  label: Templates
  dtype: raw
  default: '[]'
  hide: ${ 'all' if path else 'none' }
- id: labels
  label: Labels
  dtype: int_vector
  default: '[]'
  hide: ${ 'all' if path else 'none' }
- id: resolution
  label: Squared distance a tick
  dtype: real
  default: '1.0'
  category: Advanced
  hide: ${ 'all' if path else 'part' }

inputs:
- label: in
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: class
  domain: stream
  dtype: int

asserts:
- ${ vlen >= 1 }
- ${ k >= 0 }
- ${ bool(path) != (len(templates) > 0) }
- ${ bool(path) or len(labels) >= (k or 3) }
- ${ resolution > 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_knn(vlen=${vlen}, path=${path}, type=${type}, k=${k},
        templates=${templates}, labels=${labels}, resolution=${resolution})
  callbacks:
  - set_k(${k})

documentation: |-
  The class of each vector, by a vote of the first k templates to fire. Give a file that
  neurojscc.algorithms.KNN saved, or a list of templates and a label, from 0, for each.

  Ties go to the lowest template, then the lowest class. If a file's labels are not all whole
  numbers from 0 to 65,535, the output is the label's place in their sorted list. A vector with a
  NaN or an infinity gives -1.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
