"""The oriented potential map m(x, y, alpha): how far it is to a stroke that runs in about that direction."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.arrays import Array

BANDS = 8  # of directions over 180 degrees; a stroke lies in its two nearest
REACH = 16  # frame units: where the potential levels off
_MAX_HALF_SIDE = 256  # frame units: a stray mark beyond this must not make the map large


def _band_positions(tangents: Array) -> Array:
    return np.asarray(np.angle(tangents) * (BANDS / np.pi) + BANDS)


@dataclass(frozen=True, eq=False)
class Potential:
    distances: Array  # float32, BANDS x height x width
    corner: complex

    @classmethod
    def of(cls, points: Array, tangents: Array) -> "Potential":
        x, y = np.rint([points.real, points.imag]).clip(-_MAX_HALF_SIDE, _MAX_HALF_SIDE).astype(np.intp)
        left, top = x.min() - REACH, y.min() - REACH
        width, height = x.max() + REACH + 1 - left, y.max() + REACH + 1 - top
        paper = np.ones((BANDS, height, width), np.uint8)
        lower = _band_positions(tangents).astype(np.intp)
        paper[np.array([lower, lower + 1]) % BANDS, y - top, x - left] = 0
        # The margins keep the bands a whole reach apart, so one transform serves them all.
        distances = cv2.distanceTransform(paper.reshape(-1, width), cv2.DIST_L2, 3)
        return cls(np.minimum(distances, REACH, out=distances).reshape(paper.shape), complex(left, top))

    def at(self, points: Array, tangents: Array) -> Array:
        _, height, width = self.distances.shape
        placed = points - (self.corner - (0.5 + 0.5j))
        x, y = placed.real.astype(np.intp).clip(0, width - 1), placed.imag.astype(np.intp).clip(0, height - 1)
        bands = (_band_positions(tangents) + 0.5).astype(np.intp) % BANDS
        return np.asarray(self.distances.take((bands * height + y) * width + x))
