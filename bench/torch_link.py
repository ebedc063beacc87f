#!/usr/bin/env python3
"""Train a feed-forward spiking link by gradient in PyTorch and print its test accuracy.

A floor for the accuracy of the C++ trainer, and a worked example of how the gradient crosses a
channel whose noise follows the transmitter's own density. It has no recurrence and no decoder
hidden layer.

    torch_link.py DATA/nmnist --snr -20 --epochs 60
    torch_link.py DATA/nmnist-coarse --snr -20 --epochs 12 --hidden 512 --lanes 2048
"""

import argparse
import json
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

STEPS, SIDE, CROP, DURATION_US = 80, 26, 4, 300_000
FILTER_TAPS, FILTER_DECAYS = 10, (1.0, 4.0)
LOGIT_SCALE = 15.0  # turns mean firing probabilities, which lie in 0..1, into softmax logits


def bin_recording(path: Path) -> np.ndarray:
    """One N-MNIST file as spikes [step, polarity, y, x]."""
    x, y, high, middle, low = np.fromfile(path, np.uint8).reshape(-1, 5).astype(int).T
    step = ((high & 127) << 16 | middle << 8 | low) * STEPS // DURATION_US
    x, y = x - CROP, y - CROP
    keep = (step < STEPS) & (x >= 0) & (x < SIDE) & (y >= 0) & (y < SIDE)
    spikes = np.zeros((STEPS, 2, SIDE, SIDE), np.uint8)
    spikes[step[keep], high[keep] >> 7, y[keep], x[keep]] = 1
    return spikes


def load(root: Path, split: str, classes: list[int]) -> tuple[Tensor, Tensor]:
    if (root / f"{split}.npz").exists():
        archive = np.load(root / f"{split}.npz")
        spikes, labels = archive["spikes"], archive["labels"]
    else:
        files = sorted((root / split.title()).glob("*/*.bin"))
        spikes = np.stack([bin_recording(file) for file in files])
        labels = np.array([int(file.parent.name) for file in files])
    keep = np.isin(labels, classes)
    return torch.from_numpy(spikes[keep]), torch.from_numpy(np.searchsorted(classes, labels[keep]))


def sample(probability: Tensor) -> Tensor:
    """Bernoulli spikes forward, the probability's gradient backward."""
    spikes = (torch.rand_like(probability) < probability).float()
    return spikes + probability - probability.detach()


class Layer(nn.Module):
    """GLM neurons. The filters follow the synapses, which is the same sum as filtering first."""

    def __init__(self, inputs: int, neurons: int, steps: int, bias: float) -> None:
        super().__init__()
        self.synapses = nn.Linear(inputs, len(FILTER_DECAYS) * neurons, bias=False)
        self.bias = nn.Parameter(torch.full((neurons,), bias))
        lag = torch.arange(steps)[:, None] - torch.arange(steps)[None, :]
        live = (lag >= 0) & (lag < FILTER_TAPS)
        self.filters = torch.stack(
            [torch.exp(-lag.abs() / decay) * live for decay in FILTER_DECAYS]
        )

    def forward(self, spikes: Tensor) -> Tensor:
        currents = self.synapses(spikes).chunk(len(self.filters), dim=-1)
        return torch.sigmoid(sum(f @ c for f, c in zip(self.filters, currents)) + self.bias)


def channel(pulses: Tensor, snr_db: float) -> Tensor:
    """y = (x + n >= 0.5) with variance = density / SNR. The gradient flows through the density."""
    sigma = torch.sqrt(pulses.mean().clamp(min=1e-6) / 10 ** (snr_db / 10))
    flip = 0.5 * torch.erfc(0.5 / sigma / math.sqrt(2))
    return sample(flip + (1 - 2 * flip) * pulses)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--classes", default="0,1,2,3,4,5,6,7,8,9")
    parser.add_argument("--snr", type=float, default=-8.0)
    parser.add_argument("--lanes", type=int, default=676)
    parser.add_argument(
        "--hidden", type=int, default=128, help="encoder hidden neurons; 0 for none"
    )
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rate", type=float, default=3e-3, help="peak learning rate")
    parser.add_argument(
        "--shift", type=int, default=2, help="largest random shift of a batch, in pixels"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)

    classes = sorted(int(c) for c in args.classes.split(","))
    (train, train_labels), (test, test_labels) = (
        load(args.data, s, classes) for s in ("train", "test")
    )
    steps, inputs = train.shape[1], train[0, 0].numel()
    hidden = [Layer(inputs, args.hidden, steps, -2.0)] if args.hidden else []
    encoder = nn.ModuleList([*hidden, Layer(args.hidden or inputs, args.lanes, steps, -5.0)])
    decoder = Layer(args.lanes, len(classes), steps, 0.0)

    def encode(frames: Tensor) -> Tensor:
        spikes = frames.flatten(2).float()
        for layer in encoder:
            spikes = sample(layer(spikes))
        return spikes

    updates = args.epochs * math.ceil(len(train) / args.batch)
    optimizer = torch.optim.AdamW([*encoder.parameters(), *decoder.parameters()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, args.rate, total_steps=updates)
    for _ in range(args.epochs):
        for batch in torch.randperm(len(train)).split(args.batch):
            warm_up = min(
                1.0, 2 * schedule.last_epoch / updates
            )  # 0 dB down to the target by half way
            shift = torch.randint(-args.shift, args.shift + 1, (2,)).tolist()
            received = channel(encode(train[batch].roll(shift, (3, 4))), args.snr * warm_up)
            loss = nn.functional.cross_entropy(
                LOGIT_SCALE * decoder(received).mean(1), train_labels[batch]
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()

    with torch.no_grad():
        pulses = torch.cat([encode(part) for part in test.split(256)])
        firing = decoder(channel(pulses, args.snr))  # one noise level for the whole test set
        score = {"spike_count": sample(firing).sum(1), "probability_sum": firing.sum(1)}
        accuracy = {
            rule: (s.argmax(1) == test_labels).float().mean().item() for rule, s in score.items()
        }
    print(
        json.dumps(
            {
                "accuracy": accuracy,
                "examples": len(test),
                "snr_db": args.snr,
                "slots_per_example": steps * args.lanes,
                "pulses_per_example": pulses.sum().item() / len(test),
            }
        )
    )


if __name__ == "__main__":
    main()
