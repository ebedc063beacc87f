#!/usr/bin/env python3
"""Plot the accuracy of trained models against SNR, and print the figures."""

import argparse

import numpy as np
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.figures import save_figure
from matplotlib.figure import Figure

SNRS = [-38, -36, -34, -33, -32, -30, -28, -26, -24, -22, -20, -16]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("picture")
    parser.add_argument("models", nargs="+", metavar="LABEL=MODEL")
    args = parser.parse_args()

    data, figure = nj.Dataset(args.data), Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for label, path in (entry.rsplit("=", 1) for entry in args.models):
        reports = [nj.evaluate(path, data, snr, draws=4) for snr in SNRS]
        accuracies = [100 * report["accuracy"] for report in reports]
        low, high = 100 * np.array([report["accuracy_interval"] for report in reports]).T
        (line,) = axes.plot(SNRS, accuracies, marker="o", markersize=3, label=label)
        axes.fill_between(SNRS, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
        print(label, dict(zip(SNRS, np.round(accuracies, 1).tolist(), strict=True)))
    axes.set(xlabel="SNR (dB)", ylabel="accuracy (%)", ylim=(0, 100), xlim=(SNRS[0], SNRS[-1]))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    for text in axes.legend(frameon=False, loc="lower right").get_texts():
        text.set_parse_math(False)
    save_figure(figure, args.picture, dpi=110)


if __name__ == "__main__":
    main()
