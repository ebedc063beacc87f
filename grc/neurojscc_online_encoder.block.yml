# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_online_encoder
label: Online Learning Encoder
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
- id: latency
  label: Latency (steps)
  dtype: int
  default: '1'
  category: Advanced
  hide: part
- id: timeout
  label: Timeout (s)
  dtype: real
  default: '5.0'
  category: Advanced
  hide: part

inputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).inputs }
- domain: message
  id: signal

outputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).lanes }

asserts:
- ${ seed >= 0 }
- ${ latency >= 0 }
- ${ timeout >= 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.online_encoder(model=${model}, seed=${seed}, settings=${settings}, out=${out},
        latency=${latency}, timeout=${timeout})

documentation: |-
  An SNN Encoder that learns by the online rule. Connect 'signal' to that of an Online Learning
  Decoder. It waits for an example's signals and applies them before it begins the next.

  An example's last Latency steps teach nothing, since they may not leave the radio until the next
  example pushes them out. After Timeout without its signals, an example is given up.

  When the flowgraph stops, the encoder is written to Save to. Give the decoder the same file.

file_format: 1
