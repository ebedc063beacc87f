# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_ir_detector
label: IR Detector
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
- id: detector
  label: Detector
  dtype: string
  default: neurojscc.model_in(vars()).radio['detector']
  options: [coherent, envelope]
- id: threshold
  label: Threshold
  dtype: real
  default: neurojscc.model_in(vars()).radio['threshold']
- id: false_alarm
  label: Most false alarms a slot
  dtype: real
  default: neurojscc.model_in(vars()).radio['false_alarm']
  category: Advanced
  hide: part
- id: sigma
  label: Noise sigma
  dtype: real
  default: '0.0'
  category: Advanced
  hide: part
- id: taps
  label: Known taps
  dtype: complex_vector
  default: '[]'
  hide: ${ 'none' if len(taps) else 'part' }
- id: profile
  label: Known profile
  dtype: string
  default: 'awgn'
  options: [awgn, multipath, fading, rician, sdr]
- id: seed
  label: Channel's seed
  dtype: int
  default: '0'
  category: Advanced
  hide: part
- id: steps
  label: Steps an example
  dtype: int
  default: neurojscc.model_in(vars()).steps

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: byte
  vlen: ${ lanes }

asserts:
- ${ 1 <= lanes <= 2**20 }
- ${ 2 <= sps <= 64 }
- ${ 2 / sps <= pulse_width <= 1 }
- ${ len(pulse) <= sps }
- ${ step_period == 0 or step_period >= lanes }
- ${ 0.01 <= threshold <= 100 }
- ${ 0 <= false_alarm <= 0.5 }
- ${ sigma >= 0 }
- ${ neurojscc.describe_channel(profile) }
- ${ seed >= 0 }
- ${ steps >= 0 }
- ${ detector in ("coherent", "envelope") }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.ir_detector(lanes=${lanes}, sps=${sps}, pulse_width=${pulse_width},
        pulse=${pulse}, step_period=${step_period}, detector=${detector},
        threshold=${threshold}, false_alarm=${false_alarm}, sigma=${sigma}, taps=${taps},
        profile=${profile}, seed=${seed}, steps=${steps})
  callbacks:
  - set_threshold(${threshold})
  - set_sigma(${sigma})

documentation: |-
  Matched filter, multipath combining and a hard decision, on a scale where a pulse has height
  1. With a false-alarm rate above 0, the threshold rises with the noise to keep to that rate.

  Straight after an IR Channel, give its taps, profile, seed and sigma; examples are tagged again
  every so many steps. After IR Sync, leave those four alone and set the steps and the step period
  to 0, or use a Receiver, which does it all.

file_format: 1
