# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_ir_modulator
label: IR Modulator
category: '[NeuroJSCC]/Radio'
flags: [python]

parameters:
- id: lanes
  label: Lanes
  dtype: int
  default: neurojscc.model_in(vars()).lanes
- id: sps
  label: Samples a slot
  dtype: int
  default: neurojscc.model_in(vars()).radio['sps']
- id: pulse_width
  label: Pulse width (slots)
  dtype: real
  default: neurojscc.model_in(vars()).radio['pulse_width']
  category: Advanced
  hide: part
- id: pulse
  label: Pulse taps
  dtype: real_vector
  default: neurojscc.model_in(vars()).radio['pulse']
  category: Advanced
  hide: part
- id: step_period
  label: Step period (slots)
  dtype: int
  default: neurojscc.model_in(vars()).radio['step_period']
  category: Advanced
  hide: part
- id: frame
  label: Frame (model)
  dtype: raw
  default: ''''''
  hide: ${ 'none' if frame else 'part' }
- id: amplitude
  label: Peak amplitude
  dtype: real
  default: '0.0'
  hide: ${ 'none' if amplitude else 'part' }
- id: bursts
  label: Bursts
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'none' if frame else 'part' }

inputs:
- domain: stream
  dtype: byte
  vlen: ${ lanes }

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ 1 <= lanes <= 2**20 }
- ${ 2 <= sps <= 64 }
- ${ 2 / sps <= pulse_width <= 1 }
- ${ len(pulse) <= sps }
- ${ step_period == 0 or step_period >= lanes }
- ${ amplitude >= 0 }
- ${ not frame or neurojscc.FrameLayout(frame) }
- ${ bool(frame) or not bursts }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.ir_modulator(lanes=${lanes}, sps=${sps}, pulse_width=${pulse_width},
        pulse=${pulse}, step_period=${step_period}, frame=${frame}, amplitude=${amplitude},
        bursts=${bursts})
  callbacks:
  - set_amplitude(${amplitude})

documentation: |-
  Sends each lane of a step in a slot of its own: a Gaussian monopulse for a spike, silence for
  none. Pulse taps give another shape, and a step period above the lanes adds silence after each
  step.

  Choose a model as the frame to put a preamble, a header and pilots around each example, for IR
  Sync. Pulse and step period then come from the model. Bursts holds each frame until it is
  whole and tags it for a USRP.

  At a peak amplitude of 0, a pulse has unit energy.

file_format: 1
