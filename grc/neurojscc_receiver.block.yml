# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_receiver
label: Receiver
category: '[NeuroJSCC]/Radio'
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
  dtype: complex

outputs:
- domain: message
  id: decisions
  optional: true

asserts:
- ${ seed >= 0 }
- ${ 0 <= early <= 1 }
- ${ 0 <= unsure <= 1 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.receiver(model=${model}, seed=${seed}, early=${early}, unsure=${unsure})
  callbacks:
  - set_early(${early})
  - set_unsure(${unsure})

documentation: |-
  Finds the model's frames in a radio's samples, at any gain, phase and delay, and classifies
  each. The messages are those of Rate Decision, with the frame's snr_db and carrier_offset.

  It needs the transmitter's sample rate and the same model file. status() has the level, lock,
  SNR and the counts of frames found and lost.

file_format: 1
