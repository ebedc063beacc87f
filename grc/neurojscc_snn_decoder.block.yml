# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_snn_decoder
label: SNN Decoder
category: '[NeuroJSCC]/Link'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: neurojscc.model_in(vars())
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  category: Advanced
  hide: part
- id: precision
  label: Weights
  category: Advanced
  dtype: enum
  default: "'int8'"
  options: ["'int8'", "'f32'"]
  option_labels: [8-bit integers, 32-bit floats]
  hide: part

inputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).lanes }

outputs:
- domain: stream
  dtype: byte
  vlen: ${ len(neurojscc.as_model(model).classes) }

asserts:
- ${ seed >= 0 }

templates:
  imports: from gnuradio import neurojscc
  make: neurojscc.snn_decoder(model=${model}, seed=${seed}, precision=${precision})

documentation: |-
  The model's spiking decoder. An item is one time step: a byte for each lane comes in, and a
  byte for each class goes out.

  An example_start tag resets the neurons. The seed and the tag's index fix every spike.

file_format: 1
