# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_status_view
label: QT GUI Status View
category: '[NeuroJSCC]/Views'
flags: [python]

parameters:
- id: monitor
  label: Link Monitor's ID
  dtype: name
  default: ''
  hide: ${ 'none' if monitor else 'part' }
- id: receiver
  label: Receiver's ID
  dtype: name
  default: ''
  hide: ${ 'none' if receiver else 'part' }
- id: condition
  label: Score afresh on change of
  dtype: raw
  default: None
  hide: part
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
- domain: message
  id: decisions

asserts:
- ${ every >= 1 }

templates:
  imports: |-
    from gnuradio import neurojscc
    import gnuradio.neurojscc.views
  make: |-
    neurojscc.views.status_view(monitor=${'self.' + monitor if monitor else None},
        receiver=${'self.' + receiver if receiver else None}, condition=${condition},
        every=${every})
    ${gui_hint() % ('self.%s.widget' % id)}
  callbacks:
  - set_condition(${condition})

documentation: |-
  The latest decision in large type. Name a Link Monitor to add its running accuracy, and a
  Receiver or IR Sync to add lock, SNR and the counts of frames.

  Put the SNR slider's variable in "Score afresh on change of", and the accuracy is that at the
  present SNR.

file_format: 1
