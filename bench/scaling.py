#!/usr/bin/env python3
"""Measure what ten times the lanes, hidden neurons, steps, sensor area or recordings cost.

Each size is trained for an epoch, evaluated and run as a flowgraph, on one thread and in a process
of its own. Time is CPU time, and memory the peak beyond what the process held before.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from gnuradio import neurojscc as nj

USUAL = {"lanes": 100, "hidden": 100, "steps": 50, "area": 1024, "recordings": 64}
# Large enough that the size in question, not the others, sets the cost.
LARGE = {"lanes": 2000, "hidden": 1000, "steps": 400, "area": 8192, "recordings": 500}
EVENTS = 0.02  # for each pixel and step


def write_set(folder: Path, steps: int, area: int, recordings: int) -> None:
    generator, count = np.random.default_rng(0), int(EVENTS * area * steps)
    for number in range(recordings):
        events = np.zeros(count, [("t", "i8"), ("x", "i2"), ("y", "i2"), ("p", "i1")])
        events["t"] = np.linspace(0, 1000 * steps, count)
        events["x"], events["y"] = generator.integers([area // 64, 64], size=(count, 2)).T
        (folder / str(number % 2)).mkdir(exist_ok=True)
        np.save(folder / str(number % 2) / str(number), events)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def cost(folder: Path, lanes: int, hidden: int, steps: int) -> list[float]:
    """Return the seconds of training, evaluation and flowgraph, and the megabytes of all."""
    before, times = peak_megabytes(), [time.process_time()]
    link = {"lanes": lanes, "busy_lanes": lanes, "network": {"encoder": [{"neurons": hidden}, {}]}}
    model = nj.train(folder, steps=steps, pool=1, epochs=1, threads=1, progress=False, **link)
    times.append(time.process_time())
    nj.evaluate(model, folder, draws=1, threads=1)
    times.append(time.process_time())
    nj.LinkFlowgraph(model, folder).run()
    times.append(time.process_time())
    return [*np.diff(times), peak_megabytes() - before]


def cost_apart(lanes: int, hidden: int, steps: int, area: int, recordings: int) -> list[float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process,
    ):
        write_set(Path(folder), steps, area, recordings)
        return process.submit(cost, Path(folder), lanes, hidden, steps).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes", nargs="*", default=list(USUAL), help=f"of {', '.join(USUAL)}; or as in hidden=3000"
    )
    titles = ("train, s", "eval, s", "run, s", "memory, MB")
    print(" " * 26 + "".join(f"{title:>24}" for title in titles))
    for name, _, given in (text.partition("=") for text in parser.parse_args().sizes):
        size = int(given or LARGE[name])
        small, large = (cost_apart(**USUAL | {name: size * times}) for times in (1, 10))
        cells = (f"{a:.3g} to {b:.3g} {b / a:4.1f}x" for a, b in zip(small, large, strict=True))
        label = f"{name} {size} to {10 * size}"
        print(f"{label:26}" + "".join(f"{cell:>24}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
