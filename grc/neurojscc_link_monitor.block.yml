# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_link_monitor
label: Link Monitor
category: '[NeuroJSCC]/Link'
flags: [show_id, python]

parameters:
- id: lanes
  label: Lanes to count
  dtype: int
  default: '0'
  hide: part

inputs:
- label: pulses
  domain: stream
  dtype: byte
  vlen: ${ max(lanes, 1) }
  hide: ${ lanes == 0 }
- id: truth
  domain: message
  optional: true
- id: decisions
  domain: message

outputs:
- id: status
  domain: message
  optional: true

asserts:
- ${ lanes >= 0 }

templates:
  imports: from gnuradio import neurojscc
  make: neurojscc.link_monitor(lanes=${lanes})

documentation: |-
  Scores Rate Decision's messages against Event Source's truth, matched by index. An example that
  a later decision passes over is lost, and counts as an error.

  After each decision, status gives a dictionary of accuracy, decided and lost. A Function Probe
  can call accuracy(), and read() returns every figure.

  Set Lanes to count to model.lanes for an input that counts the encoder's pulses.

file_format: 1
