# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_sensor_view
label: QT GUI Sensor View
category: '[NeuroJSCC]/Views'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: neurojscc.model_in(vars())
  hide: part
- id: title
  label: Title
  dtype: string
  default: Sensor
- id: every
  label: Show one example in
  dtype: int
  default: '1'
  hide: part
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- domain: stream
  dtype: byte
  vlen: ${ neurojscc.as_model(model).inputs }

asserts:
- ${ every >= 1 }

templates:
  imports: |-
    from gnuradio import neurojscc
    import gnuradio.neurojscc.views
  make: |-
    neurojscc.views.sensor_view(model=${model}, title=${title}, every=${every})
    ${gui_hint() % ('self.%s.widget' % id)}

documentation: |-
  An Event Source's spikes as a picture: red for more light and blue for less, over the busiest
  eighth of an example.

  Views draw whole examples. Give them all the same "Show one example in", and they show the same
  one.

file_format: 1
