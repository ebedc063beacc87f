# SPDX-License-Identifier: GPL-3.0-or-later
"""A frame built from docs/air-format.md alone must be the modulator's."""

import binascii
import json
import struct

import numpy as np
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj

LANES, STEPS, DENSITY, SPS, SEQUENCE, FINGERPRINT = 300, 20, 0.03, 8, 513, 0xBEEF


def scrambler(count):
    bits = [1] * 9
    while len(bits) < count:
        bits.append(bits[-9] ^ bits[-5])
    return 1 - 2 * np.array(bits[:count])


def header_signs():
    fields = struct.pack(">HHH", SEQUENCE, STEPS, FINGERPRINT)
    message = fields + struct.pack(">H", binascii.crc_hqx(fields, 0xFFFF))
    bits = np.unpackbits(np.frombuffer(message, np.uint8))
    coded = [np.convolve(bits, taps) % 2 for taps in ([1, 1, 1, 1, 0, 0, 1], [1, 0, 1, 1, 0, 1, 1])]
    return (1 - 2 * np.stack(coded, axis=1).ravel()) * scrambler(140)


def frame_slots(spikes):
    energy = (10**0.08 - 1) * DENSITY * LANES * STEPS
    preamble = [(-1) ** bin(n & n >> 1).count("1") for n in range(64)]
    header = np.kron(header_signs(), [1, 0, 0, 0])
    parts = [np.zeros(32), np.sqrt(0.35 * energy / 64) * np.array(preamble), np.zeros(6)]
    parts.append(np.sqrt(0.38 * energy / 140) * header)
    segments = np.split(spikes, range(512, len(spikes), 512))
    pilots = scrambler(len(segments)) * np.where(np.arange(len(segments)) < 8, 2, 1)
    pilots = pilots * np.sqrt(0.27 * energy / np.sum(pilots**2))
    for pilot, segment in zip(pilots, segments, strict=True):
        parts += [np.pad([pilot], 6), segment]
    return np.concatenate([*parts, np.zeros(32)])


def test_the_written_format_is_what_goes_on_air():
    spikes = (np.random.default_rng(0).random(STEPS * LANES) < DENSITY).astype(np.uint8)
    frame = {"lanes": LANES, "steps": STEPS, "density": DENSITY, "fingerprint": FINGERPRINT}
    modulator = nj.ir_modulator(LANES, SPS, frame=json.dumps(frame))
    modulator.set_first_sequence(SEQUENCE)
    top, sink = gr.top_block(), blocks.vector_sink_c()
    top.connect(blocks.vector_source_b(spikes.tolist(), False, LANES), modulator, sink)
    top.run()

    t = (np.arange(SPS) - (SPS - 1) / 2) / (SPS / 6)
    pulse = -t * np.exp(-t * t / 2)
    expected = np.kron(frame_slots(spikes), pulse / np.linalg.norm(pulse))
    np.testing.assert_allclose(sink.data(), expected, atol=1e-6)
