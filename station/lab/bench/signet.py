"""The yardstick: one forward pass of SigNet (Hafemann, Sabourin and Oliveira, 2017), the usual open verifier.

Its weights are random, since they do not change its speed.
"""

from collections.abc import Callable

from station.errors import StationError
from station.lab.bench.timing import Step

YARDSTICK = "SigNet's forward pass (yardstick)"

# Channels in and out, kernel, stride, padding, and whether a pool follows.
_CONVOLUTIONS = (
    (1, 96, 11, 4, 0, True),
    (96, 256, 5, 1, 2, True),
    (256, 384, 3, 1, 1, False),
    (384, 384, 3, 1, 1, False),
    (384, 256, 3, 1, 1, True),
)
_DENSE = ((3840, 2048), (2048, 2048))
_INPUT = (1, 1, 150, 220)


def forward_pass() -> Step:
    try:
        import torch
        from torch import nn
    except ModuleNotFoundError as error:
        raise StationError(
            "missing_extra", "The yardstick needs PyTorch. Run: pip install 'signature-station[train]'"
        ) from error

    torch.set_num_threads(1)
    network = nn.Sequential()
    for inputs, outputs, kernel, stride, padding, pooled in _CONVOLUTIONS:
        network += nn.Sequential(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
        )
        if pooled:
            network.append(nn.MaxPool2d(3, 2))
    network.append(nn.Flatten())
    for inputs, outputs in _DENSE:
        network += nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())
    network.eval()

    def step(turn: int) -> Callable[[], object]:
        image = torch.rand(_INPUT)

        def run() -> object:
            with torch.inference_mode():
                return network(image)

        return run

    return step
