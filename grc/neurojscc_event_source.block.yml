# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_event_source
label: Event Source
category: '[NeuroJSCC]/Input'
flags: [python, throttle]

parameters:
- id: model
  label: Model
  dtype: raw
  default: neurojscc.model_in(vars())
  hide: part
- id: data
  label: Data
  dtype: file_open
  default: synthetic
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: real_time
  label: Real time
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: shuffle
  label: Shuffle
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: seed
  label: Seed of the order
  dtype: int
  default: '0'
  category: Advanced
  hide: part
- id: limit
  label: Most examples (0 for all)
  dtype: int
  default: '0'
  hide: part
- id: activity
  label: Activity (pixels)
  dtype: int
  default: '0'
  category: Advanced
  hide: part
- id: columns
  label: Columns of a table
  dtype: string
  default: ''
  category: Advanced
  hide: part
- id: time_unit
  label: Time unit of a table
  dtype: string
  default: ''
  options: ['', s, ms, us, ns]
  category: Advanced
  hide: part
- id: sensor
  label: Sensor [width, height]
  dtype: int_vector
  default: '[]'
  category: Advanced
  hide: part
- id: fit_sensor
  label: Fit another sensor
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  category: Advanced
  hide: part

outputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).inputs }
- domain: message
  id: truth
  optional: true

asserts:
- ${ data == "synthetic" or data.startswith("udp://") or os.path.exists(data) or not os.path.isabs(data) }
- ${ seed >= 0 }
- ${ limit >= 0 }
- ${ activity >= 0 }
- ${ time_unit in ("", "s", "ms", "us", "ns") }
- ${ len(sensor) in (0, 2) }

templates:
  imports: |-
    import os
    from gnuradio import neurojscc
  make: |-
    neurojscc.event_source(model=${model}, data=${data}, repeat=${repeat},
        real_time=${real_time}, shuffle=${shuffle}, seed=${seed}, limit=${limit},
        activity=${activity}, columns=${columns}, time_unit=${time_unit}, sensor=${sensor},
        fit_sensor=${fit_sensor})

documentation: |-
  Input spikes for the model's encoder, binned as in its training. An item is one time step.

  Data is "synthetic" for the simulated camera, a data set (its test part, if it has one), one
  recording, or udp://127.0.0.1:3333 for live events from AEStream. Sets come class by class
  unless shuffled. With Real time, steps take as long as they did at the sensor, so the flowgraph
  needs no throttle.

  A live sensor, or a recording longer than two examples, gives nothing while the scene is idle.
  An example starts when Activity pixels fire at about once; 0 takes the number from the model.

  Each example starts with an example_start tag. If its label is known, the truth port gives it
  too, for a Link Monitor.

file_format: 1
