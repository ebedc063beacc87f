# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_ir_sync
label: IR Sync
category: '[NeuroJSCC]/Radio'
flags: [python]

parameters:
- id: frame
  label: Frame (model)
  dtype: raw
  default: neurojscc.model_in(vars())
  hide: part

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ neurojscc.FrameLayout(frame) }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.ir_sync(frame=${frame})

documentation: |-
  Finds the model's frames, tracks carrier, clock and echoes, and hands on bare slots for an IR
  Detector. Frames of another model are ignored, with a warning.

  Each example gets an example_start tag. ir_estimates tags hold snr_db, sigma, gain, phase,
  carrier_offset, clock_offset, delays and taps. status() has the counts of frames found, lost,
  resynchronised and foreign.

file_format: 1
