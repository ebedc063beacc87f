# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_spike_channel
label: Spike Channel
category: '[NeuroJSCC]/Radio'
flags: [python]

parameters:
- id: lanes
  label: Lanes
  dtype: int
  default: neurojscc.model_in(vars()).lanes
- id: sigma
  label: Noise sigma
  dtype: real
  default: '0.0'
- id: seed
  label: Seed
  dtype: int
  default: '0'
  category: Advanced
  hide: part
- id: taps
  label: Slot taps
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(taps) else 'part' }
- id: profile
  label: Profile
  dtype: string
  default: 'awgn'
  options: [awgn, multipath, fading, rician, sdr]

inputs:
- domain: stream
  dtype: byte
  vlen: ${ lanes }

outputs:
- domain: stream
  dtype: byte
  vlen: ${ lanes }

asserts:
- ${ 1 <= lanes <= 2**20 }
- ${ sigma >= 0 }
- ${ neurojscc.describe_channel(profile) }
- ${ seed >= 0 }
- ${ len(taps) == 0 or profile == "awgn" }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.spike_channel(lanes=${lanes}, sigma=${sigma}, seed=${seed}, taps=${taps},
        profile=${profile})
  callbacks:
  - set_sigma(${sigma})

documentation: |-
  What modulator, channel and detector do to spikes, without the samples. A pulse has height 1,
  and sigma is the noise at the detector: model.sigma(snr), for an SNR in dB.

  Slot taps are what a pulse adds to its own slot and to those after it. Without them the
  profile applies. Profile is a preset or a JSON description, such as {"delay_spread": 6,
  "doppler": 1e-6}.

file_format: 1
