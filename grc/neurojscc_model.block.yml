# SPDX-License-Identifier: GPL-3.0-or-later
id: variable_neurojscc_model
label: NeuroJSCC Model
category: '[NeuroJSCC]'
flags: [show_id, python]

parameters:
- id: path
  label: File
  dtype: file_open
  default: demo

value: ${ neurojscc.Model.load(path) }

templates:
  imports: from gnuradio import neurojscc
  # In a slider's callback Companion leaves "model.sigma(snr)" without its "self.", so the name
  # must be a global too.
  var_make: |-
    global ${id}
    self.${id} = ${id} = neurojscc.Model.load(${path})

documentation: |-
  A trained link, for the other blocks to read their settings from. The file is one that
  "neurojscc train" wrote, or "demo" for the installed model.

  The other blocks find it by themselves: their default, neurojscc.model_in(vars()), is the
  flowgraph's model, or the demo model if it has none.

  If this variable is called model, expressions can use model.path, model.inputs, model.lanes,
  model.steps, model.classes, model.radio, model.snr, and model.sigma(snr) for the noise at an SNR
  in dB.

file_format: 1
