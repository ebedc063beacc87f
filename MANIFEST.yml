title: gr-neurojscc
version: 0.1.0
brief: All-spike wireless inference, from an event sensor to a decision
tags:
  - sdr
  - neuromorphic
  - spiking neural networks
  - impulse radio
  - joint source-channel coding
  - event camera
author:
  - The gr-neurojscc contributors
copyright_owner:
  - The gr-neurojscc contributors
license: GPL-3.0-or-later
gr_supported_version: v3.10
description: |-
  An event sensor's spikes drive a spiking encoder, its spikes go on air as impulses, and a spiking
  decoder turns the detected impulses into a decision. The two networks are trained together,
  through the channel. The module also has spiking circuits for sorting, medians, k-NN, ART and
  correlation.
