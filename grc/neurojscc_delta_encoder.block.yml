# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_delta_encoder
label: Delta Encoder
category: '[NeuroJSCC]/Input'
flags: [python]

parameters:
- id: threshold
  label: Threshold
  dtype: real
  default: '0.1'
  hide: ${ 'all' if model else 'none' }
- id: channels
  label: Channels
  dtype: int
  default: '1'
  hide: ${ 'all' if model else 'part' }
- id: samples_per_step
  label: Samples a step
  dtype: int
  default: '1'
  hide: ${ 'all' if model else 'none' }
- id: levels
  label: Levels
  dtype: int
  default: '1'
  hide: ${ 'all' if model else 'part' }
- id: bands
  label: Frequency bands
  dtype: int
  default: '0'
  hide: ${ 'all' if model else 'part' }
- id: model
  label: Model
  dtype: raw
  default: "''"
  hide: ${ 'none' if model else 'part' }

inputs:
- domain: stream
  dtype: float
  vlen: ${ len(neurojscc.as_model(model).describe()["front_end"]["thresholds"]) if model else channels }

outputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).inputs if model else 2 * channels * (1 + bands) * levels }

asserts:
- ${ threshold > 0 }
- ${ 1 <= channels <= 1024 }
- ${ 1 <= samples_per_step <= 2**20 }
- ${ 1 <= levels <= 16 }
- ${ 0 <= bands <= 64 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.delta_encoder(threshold=${threshold}, channels=${channels},
        samples_per_step=${samples_per_step}, levels=${levels}, bands=${bands}, model=${model})
  callbacks:
  - set_threshold(${threshold})

documentation: |-
  Turns a sampled signal, such as an ECG or sound, into spikes. A reference follows each channel
  by one Threshold at a time. A step's output says how far it moved down and then how far up:
  level l spikes after at least 2^l moves. Frequency bands are filtered out of each channel and
  coded beside it, which suits sound.

  A model that was trained on signals brings all these settings. The stream is then cut into
  examples of the model's length, each tagged and coded as in training.

file_format: 1
