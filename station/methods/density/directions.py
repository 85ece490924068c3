"""The twelve directional densities (eq. 5-9), from Nevatia and Babu's masks.

Gradients are exact in units of 1/275,500 of a grey level, and reach at most 255 * 275,500 < 2**27: int32 holds one
with four more bits for its direction. An amplitude loses ten bits before it is squared, so a square is below 2**33
and int64 holds the sum of 2**30 pixels.
"""

from typing import TypeAlias

import cv2
import numpy as np

from station.arrays import Array
from station.methods.density.fixed import FRACTION_BITS

Densities: TypeAlias = tuple[int, ...]  # Q24 shares of the gradient directions 0, 30, ... 330 degrees

DIRECTIONS = 12
_MASK_0 = [[-100, -100, 0, 100, 100]] * 5
_MASK_30 = [
    [-100, 32, 100, 100, 100],
    [-100, -78, 92, 100, 100],
    [-100, -100, 0, 100, 100],
    [-100, -100, -92, 78, 100],
    [-100, -100, -100, -32, 100],
]
_MASK_60 = [
    [100, 100, 100, 100, 100],
    [-32, 78, 100, 100, 100],
    [-100, -92, 0, 92, 100],
    [-100, -100, -100, -78, 32],
    [-100, -100, -100, -100, -100],
]
_UNIT = 275_500  # the least that makes every weight whole after the gains of 1/1000 and 1/1102
_TAG_BITS = 4
_DROPPED_BITS = 10


def _weights() -> Array:
    """int32 6 x 12: the first half of the masks of 0 to 150 degrees. The rest of each is its negative, reversed."""
    masks = [np.rot90(mask, turns).ravel() for turns in (0, 1) for mask in (_MASK_0, _MASK_30, _MASK_60)]
    return np.array([mask[:12] * _UNIT // mask[mask > 0].sum() for mask in masks], np.int32)


_WEIGHTS = _weights() << _TAG_BITS
# Below each gradient stands its direction, counted down, so that one maximum finds both and the first wins a tie.
_TAGS = np.arange(DIRECTIONS - 1, -1, -1, dtype=np.int32)[:, None]


def directional_densities(ink: Array) -> Densities:
    gradients = np.einsum("mk,kn->mn", _WEIGHTS, _differences(ink))  # eq. 5; the other six are their negatives
    largest = np.maximum(gradients + _TAGS[:6], _TAGS[6:] - gradients).max(axis=0)  # eq. 6, signed
    directions = DIRECTIONS - 1 - (largest & ((1 << _TAG_BITS) - 1))  # eq. 7
    amplitudes = (largest >> (_TAG_BITS + _DROPPED_BITS)).astype(np.int64)
    sums = np.zeros(DIRECTIONS, np.int64)
    np.add.at(sums, directions, amplitudes * amplitudes)  # eq. 8
    total = int(sums.sum()) or 1
    return tuple((energy << FRACTION_BITS) // total for energy in sums.tolist())  # eq. 9


def _differences(ink: Array) -> Array:
    """int32 12 x N: the differences between opposite cells of the 5 x 5 window, at the N pixels that see any ink."""
    padded = cv2.copyMakeBorder(ink, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=0)
    width = padded.shape[1]
    # With the window anchored at its top left cell, each index found is that cell's.
    sees_ink = cv2.dilate(padded, np.ones((5, 5), np.uint8), anchor=(0, 0)) > 0
    sees_ink[-4:] = sees_ink[:, -4:] = False
    corners = np.flatnonzero(sees_ink)
    flat = padded.ravel()
    cells = np.array([flat[row * width + column :].take(corners) for row in range(5) for column in range(5)])
    return np.asarray(np.subtract(cells[:12], cells[:12:-1], dtype=np.int32))
