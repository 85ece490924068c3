"""Run a small U-Net with numpy alone. `station.lab.fit.imaging` trains the ones in models/imaging.

Each convolution is a matrix product over a few rows at a time, which stays in the processor's cache and needs neither
a runtime library nor its memory.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from station.arrays import Array

MODELS = Path(__file__).parent.parent / "models" / "imaging"
_STRIP_CELLS = 1024


class Network:
    """Layers: stem, then down and mix for each halving, lift and up for each doubling, and head."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            self._weights = {name: file[name].astype(np.float32) for name in file.files}
        self._depth = sum(name.startswith("down") for name in self._weights) // 2

    def __call__(self, planes: Array) -> Array:
        """From height x width x planes, to the head's outputs for each of its cells."""
        levels = [self._layer("stem", planes, stride=2)]
        for level in range(self._depth):
            cells = self._layer(f"down{level}", levels[-1], stride=2)
            cells += self._layer(f"mix{level}", cells)
            levels.append(cells)
        cells = levels.pop()
        while f"up{len(levels) - 1}.bias" in self._weights:
            lifted = self._layer(f"lift{len(levels) - 1}", cells)
            cells = levels.pop()
            for row, column in np.ndindex(2, 2):
                quarter = cells[row::2, column::2]
                quarter += lifted[: quarter.shape[0], : quarter.shape[1]]
            del lifted
            cells = self._layer(f"up{len(levels)}", cells)
        return np.asarray(cells @ self._weights["head.weight"][0, 0] + self._weights["head.bias"])

    def _layer(self, name: str, cells: Array, stride: int = 1) -> Array:
        """A convolution with zero padding, and ReLU."""
        kernel, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        side, pad = len(kernel), len(kernel) // 2
        height, width = cells.shape[:2]
        result = np.empty((-(-height // stride), -(-width // stride), len(bias)), np.float32)
        rows = min(max(_STRIP_CELLS // result.shape[1], 1), len(result))
        strip = np.zeros(((rows - 1) * stride + side, width + 2 * pad, cells.shape[2]), np.float32)
        windows = sliding_window_view(strip, (side, side), (0, 1))[::stride, ::stride].transpose(0, 1, 3, 4, 2)
        matrix = kernel.reshape(-1, len(bias))
        for first in range(0, len(result), rows):
            top = first * stride - pad
            source, start = cells[max(top, 0) : top + len(strip)], max(-top, 0)
            strip[start : start + len(source), pad : pad + width] = source
            strip[start + len(source) :] = 0
            done = result[first : first + rows].reshape(-1, len(bias))
            np.matmul(windows[: len(result) - first].reshape(-1, len(matrix)), matrix, out=done)
            done += bias
            np.maximum(done, 0, out=done)
        return result


@cache
def shipped(name: str) -> Network:
    return Network(MODELS / f"{name}.npz")


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
