# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_art
label: Spike ART
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '8'
- id: path
  label: Start from file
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
- id: fuzzy
  label: Fuzzy
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'all' if path else 'none' }
- id: vigilance
  label: Vigilance
  dtype: real
  default: '1.0'
  hide: ${ 'all' if path else 'none' }
- id: learning_rate
  label: Learning rate
  dtype: real
  default: '0.5'
  hide: ${ 'all' if path else 'none' }
- id: max_categories
  label: Most categories
  dtype: int
  default: '4096'
  category: Advanced
  hide: ${ 'all' if path else 'part' }
- id: resolution
  label: Squared distance a tick
  dtype: real
  default: '1.0'
  hide: ${ 'all' if path or fuzzy else 'none' }
- id: full_scale
  label: Full scale
  dtype: real
  default: '1.0'
  hide: ${ 'all' if path or not fuzzy else 'none' }
- id: learn
  label: Learn
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: save_path
  label: Save to file
  dtype: file_save
  default: ''
  hide: ${ 'none' if save_path else 'part' }

inputs:
- label: in
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: category
  domain: stream
  dtype: int
- label: novel
  domain: stream
  dtype: byte
  optional: true

asserts:
- ${ vlen >= 1 }
- ${ 0 <= vigilance <= 1 if fuzzy else vigilance >= 1 and vigilance % 1 == 0 }
- ${ 0 <= learning_rate <= 1 }
- ${ max_categories >= 1 }
- ${ resolution > 0 and full_scale > 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_art(vlen=${vlen}, path=${path}, type=${type}, fuzzy=${fuzzy},
        vigilance=${vigilance}, learning_rate=${learning_rate},
        max_categories=${max_categories}, resolution=${resolution}, full_scale=${full_scale},
        learn=${learn}, save_path=${save_path})
  callbacks:
  - set_vigilance(${vigilance})
  - set_learn(${learn})

documentation: |-
  Online clustering. The nearest template resonates if it fires within Vigilance ticks, and moves
  toward the vector by the learning rate. If none does, the novel output is 1 and the vector
  becomes a new category; when not learning, or with the most categories reached, its category is
  -1.

  Fuzzy mode is Fuzzy ART on values from 0 to Full scale, with a vigilance from 0 to 1. A learning
  rate of 1 is its fast learning.

  A file brings its templates and all their settings. Templates are saved whenever the flowgraph
  stops. A vector with an invalid value gives -1, is not novel, and is not learned.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
