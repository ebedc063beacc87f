# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_raster_view
label: QT GUI Raster View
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
  default: Spikes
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
  vlen: ${ neurojscc.as_model(model).lanes }

asserts:
- ${ every >= 1 }

templates:
  imports: |-
    from gnuradio import neurojscc
    import gnuradio.neurojscc.views
  make: |-
    neurojscc.views.raster_view(model=${model}, title=${title}, every=${every})
    ${gui_hint() % ('self.%s.widget' % id)}

documentation: |-
  A dot for each spike that an encoder sends or a detector finds, by lane and step. Lanes that
  the model leaves idle are not drawn.

  Views draw whole examples. Give them all the same "Show one example in", and they show the same
  one.

file_format: 1
