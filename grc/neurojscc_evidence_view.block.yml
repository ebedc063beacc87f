# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_evidence_view
label: QT GUI Evidence View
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
  default: Evidence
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
  dtype: float
  vlen: ${ len(neurojscc.as_model(model).classes) }

asserts:
- ${ every >= 1 }

templates:
  imports: |-
    from gnuradio import neurojscc
    import gnuradio.neurojscc.views
  make: |-
    neurojscc.views.evidence_view(model=${model}, title=${title}, every=${every})
    ${gui_hint() % ('self.%s.widget' % id)}

documentation: |-
  Rate Decision's evidence output: a line for each class, with the leader in colour.

  Views draw whole examples. Give them all the same "Show one example in", and they show the same
  one.

file_format: 1
