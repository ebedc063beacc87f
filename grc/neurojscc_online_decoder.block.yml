# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_online_decoder
label: Online Learning Decoder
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
- id: settings
  label: Rule settings (JSON)
  dtype: string
  default: '{}'
  hide: part
- id: out
  label: Save to
  dtype: file_save
  default: ''
- id: timeout
  label: Timeout (s)
  dtype: real
  default: '2.0'
  category: Advanced
  hide: part

inputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).lanes }
- domain: message
  id: truth

outputs:
- domain: stream
  dtype: byte
  vlen: ${ len(neurojscc.as_model(model).classes) }
- domain: message
  id: signal
  optional: true

asserts:
- ${ seed >= 0 }
- ${ timeout >= 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.online_decoder(model=${model}, seed=${seed}, settings=${settings}, out=${out},
        timeout=${timeout})

documentation: |-
  An SNN Decoder that learns by the online rule. Labels come to 'truth' from the Event Source, and
  are matched to examples by index. After Timeout without its label, an example teaches nothing.

  For each step, 'signal' carries the example's index, the step and its loss.

  When the flowgraph stops, the decoder is written to Save to. Give the encoder the same file.

file_format: 1
