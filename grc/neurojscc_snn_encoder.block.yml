# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_snn_encoder
label: SNN Encoder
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
- id: transmitter
  label: Transmitter
  category: Advanced
  dtype: int
  default: '-1'
  hide: part

inputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).inputs }

outputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).lanes }

asserts:
- ${ seed >= 0 }
- ${ -1 <= transmitter < neurojscc.as_model(model).transmitters }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.snn_encoder(model=${model}, seed=${seed}, precision=${precision},
        transmitter=${transmitter})

documentation: |-
  The model's spiking encoder. An item is one time step: a byte for each input comes in, and a
  byte for each lane goes out. Of a model with several transmitters, Transmitter picks one,
  counted from 0, and -1 gives the pulses of all.

  An example_start tag resets the neurons. The seed and the tag's index fix every spike.

file_format: 1
