# SPDX-License-Identifier: GPL-3.0-or-later
id: neurojscc_lif_module
label: LIF Module
category: '[NeuroJSCC]/Algorithms'
flags: [python]

parameters:
- id: vlen
  label: Vector length
  dtype: int
  default: '2'
- id: weights
  label: Weights
  dtype: raw
  default: '[[1, 0], [0, 1]]'
- id: type
  label: Type
  dtype: enum
  default: neurojscc.item_type.float32
  options: [neurojscc.item_type.uint8, neurojscc.item_type.int8, neurojscc.item_type.int16,
    neurojscc.item_type.int32, neurojscc.item_type.float32]
  option_labels: [Byte, Signed byte, Short, Int, Float]
  option_attributes:
    port: [byte, byte, short, int, float]
  hide: part
- id: bias
  label: Bias
  dtype: real_vector
  default: '[0]'
- id: threshold
  label: Threshold
  dtype: real
  default: '1.0'
- id: leak
  label: Leak (per tick)
  dtype: real
  default: '0.0'
- id: max_ticks
  label: Most ticks
  dtype: int
  default: '256'

inputs:
- label: in
  domain: stream
  dtype: ${ type.port }
  vlen: ${ vlen }

outputs:
- label: latency
  domain: stream
  dtype: int
  vlen: ${ len(weights) if hasattr(weights[0], '__len__') else len(weights) // vlen }

asserts:
- ${ vlen >= 1 }
- ${ len(weights[0]) == vlen if hasattr(weights[0], '__len__') else len(weights) % vlen == 0 }
- ${ len(bias) in (1, len(weights) if hasattr(weights[0], '__len__') else len(weights) // vlen) }
- ${ threshold > 0 }
- ${ 0 <= leak <= 1 }
- ${ 1 <= max_ticks <= 65536 }

templates:
  imports: from gnuradio import neurojscc
  make: |-
    neurojscc.lif_module(vlen=${vlen}, weights=${weights}, type=${type}, bias=${bias},
        threshold=${threshold}, leak=${leak}, max_ticks=${max_ticks})

documentation: |-
  Codes each vector as the spike times of leaky integrate-and-fire neurons, one for each row of
  weights. Each tick a neuron loses the fraction Leak of its potential, and gains its weights
  times the vector, plus its bias. The output is the tick, from 1, at which it reaches the
  threshold, or -1 if it never does. A vector with a NaN or an infinity gives all -1.

  The methods neurons(), ticks() and spikes() give the cost so far, and invalid() the number of
  input values that were NaN or out of range. Read them with a Function Probe.

file_format: 1
