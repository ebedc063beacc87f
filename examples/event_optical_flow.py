# SPDX-License-Identifier: GPL-3.0-or-later
"""Optical flow from event frames: coincidence detectors match each window with the frame before.

A simulated event camera watches a texture whose left half slides right and whose right half slides
down. A frame has a 1 wherever the brightness rose by more than the sensor's threshold, or by noise.
"""

import json

import numpy as np
from gnuradio import blocks, gr, neurojscc
from scipy import ndimage

ROWS, COLUMNS, FRAMES, WINDOW = 64, 128, 20, 32
MOTIONS = {"left": (2.5, 0.0), "right": (0.0, 4.0)}  # pixels a frame: right, down
THRESHOLD, NOISE = 0.15, 0.02


def event_frames(chance):
    texture = ndimage.gaussian_filter(chance.normal(size=(ROWS, COLUMNS // 2)), 1.5, mode="wrap")
    log_brightness = [
        np.hstack(
            [
                ndimage.shift(texture, (down * step, right * step), mode="grid-wrap")
                for right, down in MOTIONS.values()
            ]
        )
        for step in range(FRAMES + 1)
    ]
    change = np.diff(log_brightness, axis=0)
    return ((change > THRESHOLD) | (chance.random(change.shape) < NOISE)).astype(np.uint8)


def main():
    pixels, grid = ROWS * COLUMNS, (ROWS // WINDOW, COLUMNS // WINDOW)
    frames = event_frames(np.random.default_rng(1))
    graph, camera = gr.top_block(), blocks.vector_source_b(frames.ravel().tolist(), False, pixels)
    flow = neurojscc.spike_xcorr(pixels, neurojscc.item_type.uint8, 6, ROWS, window=WINDOW)
    vectors = blocks.vector_sink_f(2 * grid[0] * grid[1])
    graph.connect(camera, flow, vectors)
    graph.connect(camera, blocks.skiphead(pixels, 1), (flow, 1))
    graph.run()

    halves = np.split(np.reshape(vectors.data(), (-1, *grid, 2)), 2, axis=2)
    report = {
        name: {"true": motion, "measured": half.mean(axis=(0, 1, 2)).round(2).tolist()}
        for (name, motion), half in zip(MOTIONS.items(), halves, strict=True)
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
