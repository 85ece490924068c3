"""A signature's strokes as one path in the order of a pen, in a frame that has no physical size.

The paper leaves the building of the snake to future work, so this is ours.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from station.arrays import Array
from station.imaging.signature import Signature
from station.methods.strokes import strokes_of

SPREAD = 21  # frame units: the geometric mean of the ink's standard deviations along and across its long axis
_MAX_ELONGATION = 14  # keeps the frame of a straight line finite
_MIN_STROKE_PX = 4  # shorter ones are burrs of the thinning
_MAX_STROKES = 200  # the longest ones; signatures have fewer, and a page of scribble must not take long
_MAX_POINTS = 600
_TANGENT_PX = 4  # a direction is that of the chord from this far behind to this far ahead


@dataclass(frozen=True, eq=False)
class Outline:
    """Points are complex, x + iy, about the centre of gravity."""

    points: Array  # complex64, evenly spaced along the strokes; the path jumps where the pen lifts
    tangents: Array  # complex64
    centre_px: complex
    unit_px: float

    def to_pixels(self, points: Array) -> Array:
        placed = points * self.unit_px + self.centre_px
        return np.column_stack([placed.real, placed.imag])


def outline_of(signature: Signature) -> Outline:
    strokes = _in_pen_order(_trace(strokes_of(signature).skeleton))
    pixels = np.concatenate(strokes)
    lengths = np.array([len(stroke) for stroke in strokes])
    ends = np.cumsum(lengths)
    places = np.arange(len(pixels))
    ahead = np.minimum(places + _TANGENT_PX, np.repeat(ends - 1, lengths))
    behind = np.maximum(places - _TANGENT_PX, np.repeat(ends - lengths, lengths))
    tangents = pixels[ahead] - pixels[behind]

    centre = complex(pixels.mean())
    pixels -= centre
    squared, elongation = np.mean(np.abs(pixels) ** 2), np.abs(np.mean(pixels**2))
    along = max(math.sqrt((squared + elongation) / 2), 1)
    across = max(math.sqrt(abs(squared - elongation) / 2), along / _MAX_ELONGATION)
    unit_px = math.sqrt(along * across) / SPREAD
    kept = np.linspace(0, len(pixels) - 1, min(len(pixels), _MAX_POINTS)).astype(np.intp)
    return Outline(pixels[kept] / unit_px, tangents[kept], centre, unit_px)


def _trace(skeleton: Array) -> list[Array]:
    """The border of a thin line runs out along it and back, so its first visits are the strokes."""
    borders, _ = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    walk = np.concatenate([*sorted(borders, key=len, reverse=True), np.zeros((1, 1, 2), np.int32)])[:, 0]
    _, first_visits = np.unique(walk[:, 1] * skeleton.shape[1] + walk[:, 0], return_index=True)
    pixels = walk[np.sort(first_visits)].astype(np.float32).view(np.complex64).ravel()
    # A step over a pixel that another stroke took, as at a crossing, does not lift the pen.
    strokes = np.split(pixels, np.flatnonzero(np.abs(np.diff(pixels)) > 3) + 1)
    strokes.sort(key=len, reverse=True)
    return [stroke for stroke in strokes[:_MAX_STROKES] if len(stroke) >= _MIN_STROKE_PX] or strokes[:1]


def _in_pen_order(strokes: list[Array]) -> list[Array]:
    """From the leftmost end, always on to the nearest free end: short jumps let the snake hold its shape."""
    ends = np.array([(stroke[0], stroke[-1]) for stroke in strokes])
    pen = ends.flat[ends.real.argmin()]
    ordered = []
    for _ in strokes:
        index, backwards = divmod(int(np.abs(ends - pen).argmin()), 2)
        ordered.append(strokes[index][::-1] if backwards else strokes[index])
        pen = ordered[-1][-1]
        ends[index] = np.inf
    return ordered
