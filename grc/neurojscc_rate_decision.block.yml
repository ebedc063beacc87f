# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_rate_decision
label: Rate Decision
category: '[NeuroJSCC]/Link'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: neurojscc.model_in(vars())
  hide: part
- id: early
  label: Decide at confidence
  dtype: real
  default: '0.0'
  hide: ${ 'none' if early else 'part' }
- id: unsure
  label: Unsure below
  dtype: real
  default: '0.0'
  hide: ${ 'none' if unsure else 'part' }

inputs:
- domain: stream
  dtype: byte
  vlen: ${ len(neurojscc.as_model(model).classes) }

outputs:
- label: evidence
  domain: stream
  dtype: float
  vlen: ${ len(neurojscc.as_model(model).classes) }
  optional: true
- id: decisions
  domain: message
  optional: true

asserts:
- ${ 0 <= early <= 1 }
- ${ 0 <= unsure <= 1 }

templates:
  imports: from gnuradio import neurojscc
  make: neurojscc.rate_decision(model=${model}, early=${early}, unsure=${unsure})
  callbacks:
  - set_early(${early})
  - set_unsure(${unsure})

documentation: |-
  Counts the decoder's spikes, and sends a dictionary for each example: index, label, class,
  confidence, and the step after which the lead no longer changed. The most spikes win; ties go to
  the earliest spike, then to the lowest class.

  Decide at confidence: answer as soon as the confidence reaches this. 0 waits for the end.
  Unsure below: give the label "unsure" if the confidence stays under this.

  The evidence output is each class's spikes so far, as a share of the example's length.

file_format: 1
