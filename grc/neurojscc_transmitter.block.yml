# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_transmitter
label: Transmitter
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
- id: amplitude
  label: Peak amplitude
  dtype: real
  default: '0.7'
- id: bursts
  label: Bursts
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']

inputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).inputs }

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ seed >= 0 }
- ${ amplitude >= 0 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.transmitter(model=${model}, seed=${seed}, amplitude=${amplitude},
        bursts=${bursts})
  callbacks:
  - set_amplitude(${amplitude})

documentation: |-
  The model's encoder and a modulator that sends each example as a frame, ready for a radio's
  sink. Between examples it writes nothing.

  The peak amplitude is a share of the radio's full scale; at 0, a pulse has unit energy. Bursts
  holds each frame until it is whole, so that a slow source cannot starve the radio, and tags it
  with tx_sob and tx_eob.

file_format: 1
