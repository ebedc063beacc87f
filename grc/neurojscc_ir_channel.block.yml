# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_ir_channel
label: IR Channel
category: '[NeuroJSCC]/Radio'
flags: [python]

parameters:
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
  label: Taps
  dtype: complex_vector
  default: '[]'
  hide: ${ 'none' if len(taps) else 'part' }
- id: profile
  label: Profile
  dtype: string
  default: 'awgn'
  options: [awgn, multipath, fading, rician, sdr]
- id: carrier_offset
  label: Carrier offset (cycles/sample)
  dtype: real
  default: '0.0'
  hide: ${ 'none' if carrier_offset else 'part' }
- id: clock_offset
  label: Clock offset (ppm)
  dtype: real
  default: '0.0'
  hide: ${ 'none' if clock_offset else 'part' }

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ sigma >= 0 }
- ${ neurojscc.describe_channel(profile) }
- ${ seed >= 0 }
- ${ abs(carrier_offset) <= 0.5 }
- ${ abs(clock_offset) <= 1000 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.ir_channel(sigma=${sigma}, seed=${seed}, taps=${taps}, profile=${profile},
        carrier_offset=${carrier_offset}, clock_offset=${clock_offset})
  callbacks:
  - set_sigma(${sigma})
  - set_carrier_offset(${carrier_offset})
  - set_clock_offset(${clock_offset})

documentation: |-
  Echoes, fading, the offsets between two radios, and Gaussian noise of sigma in each of I and
  Q. Tags are dropped. For an SNR in dB, sigma is model.sigma(snr).

  Profile is a preset or a JSON description, such as {"delay_spread": 6, "doppler": 1e-6}. Taps,
  at sample spacing, replace its paths. The offsets add to its own, and need IR Sync at the
  receiver.

file_format: 1
