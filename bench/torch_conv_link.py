#!/usr/bin/env python3
"""The link of torch_link.py with a convolutional encoder and geometric augmentation.

torch_conv_link.py DATA/nmnist --epochs 70 --batch 16 --decay 3
torch_conv_link.py DATA/nmnist-coarse --epochs 8 --lanes 2048
"""

import argparse
import json
import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_link import FILTER_TAPS, LOGIT_SCALE, Layer, channel, load, sample

CLASSES, HIDDEN, NOISE_DRAWS = 10, 128, 3


class NormalisedLayer(nn.Module):
    """GLM neurons with one filter. Batch normalisation folds into the weights after training."""

    def __init__(
        self, synapses: nn.Module, norm: nn.BatchNorm1d | nn.BatchNorm2d, filter_: Tensor
    ) -> None:
        super().__init__()
        self.synapses, self.norm, self.filter = synapses, norm, filter_
        nn.init.constant_(
            norm.weight, 3.0
        )  # steep enough that most neurons are nearly deterministic
        nn.init.constant_(norm.bias, -2.5)

    def forward(self, spikes: Tensor) -> Tensor:
        traces = (self.filter @ spikes.flatten(2)).view(spikes.shape).flatten(0, 1)
        if isinstance(self.synapses, nn.Linear):
            traces = traces.flatten(1)
        return sample(torch.sigmoid(self.norm(self.synapses(traces)))).unflatten(
            0, spikes.shape[:2]
        )


def augment(spikes: Tensor) -> Tensor:
    """Each example turned by up to 0.2 rad, scaled by up to 12% and shifted by up to 2 pixels."""
    count = len(spikes)
    angle, scale = 0.4 * (torch.rand(count) - 0.5), 1 + 0.25 * (torch.rand(count) - 0.5)
    dx, dy = (0.3 * (torch.rand(count, 2) - 0.5)).T
    cos, sin = scale * angle.cos(), scale * angle.sin()
    planes = spikes.flatten(1, 2)
    affine = torch.stack([cos, -sin, dx, sin, cos, dy], 1).view(count, 2, 3)
    grid = functional.affine_grid(affine, list(planes.shape), align_corners=False)
    return functional.grid_sample(planes, grid, mode="nearest", align_corners=False).view(
        spikes.shape
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--snr", type=float, default=-20.0)
    parser.add_argument("--lanes", type=int, default=676)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--rate", type=float, default=6e-3, help="peak learning rate")
    parser.add_argument(
        "--decay", type=float, default=1.0, help="the hidden filters' time constant, in steps"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)

    (train, train_labels), (test, test_labels) = (
        load(args.data, s, list(range(CLASSES))) for s in ("train", "test")
    )
    steps = train.shape[1]
    lag = torch.arange(steps)[:, None] - torch.arange(steps)[None, :]
    filter_ = torch.exp(-lag.abs() / args.decay) * ((lag >= 0) & (lag < FILTER_TAPS))
    encoder = nn.Sequential(
        NormalisedLayer(
            nn.Conv2d(2, 16, 5, stride=2, padding=1, bias=False), nn.BatchNorm2d(16), filter_
        ),
        NormalisedLayer(
            nn.Conv2d(16, 32, 5, stride=2, padding=1, bias=False), nn.BatchNorm2d(32), filter_
        ),
        NormalisedLayer(nn.Linear(32 * 5 * 5, HIDDEN, bias=False), nn.BatchNorm1d(HIDDEN), filter_),
        Layer(HIDDEN, args.lanes, steps, -5.0),
    )
    decoder = Layer(args.lanes, CLASSES, steps, 0.0)

    parameters = [*encoder.parameters(), *decoder.parameters()]
    groups = [
        {"params": [p for p in parameters if p.dim() > 1], "weight_decay": 0.05},
        {"params": [p for p in parameters if p.dim() == 1], "weight_decay": 0.0},
    ]
    updates = args.epochs * math.ceil(len(train) / args.batch)
    optimizer = torch.optim.AdamW(groups)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, args.rate, total_steps=updates)
    for _ in range(args.epochs):
        for batch in torch.randperm(len(train)).split(args.batch):
            warm_up = min(1.0, 2 * schedule.last_epoch / updates)
            received = channel(sample(encoder(augment(train[batch].float()))), args.snr * warm_up)
            loss = functional.cross_entropy(
                LOGIT_SCALE * decoder(received).mean(1), train_labels[batch]
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            schedule.step()

    encoder.eval()
    right = 0
    with torch.no_grad():
        for _ in range(NOISE_DRAWS):
            pulses = torch.cat([sample(encoder(part.float())) for part in test.split(100)])
            counts = sample(decoder(channel(pulses, args.snr))).sum(1)
            right += int((counts.argmax(1) == test_labels).sum())
    print(
        json.dumps(
            {
                "accuracy": right / (NOISE_DRAWS * len(test)),
                "examples": len(test),
                "snr_db": args.snr,
                "slots_per_example": steps * args.lanes,
                "pulses_per_example": pulses.sum().item() / len(test),
            }
        )
    )


if __name__ == "__main__":
    main()
