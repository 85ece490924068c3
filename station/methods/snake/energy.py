"""The energy of a control point, crisp or fuzzy, from 0 to 100.

Each takes the change of the turning angle in radians, |ln| of the change in the ratio of the two segments, and the
image energy: the sum of the potential at the point and its two neighbours. The arguments broadcast.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from station.arrays import Array

Energy: TypeAlias = Callable[[Array, Array, Array], Array]

# The paper gives no weights or ramps. These lie in a broad optimum of the error on a few writers' signatures.
_CRISP_ANGLE, _CRISP_PROPORTION, _CRISP_IMAGE = 30.0, 20.0, 2.5
_MUCH_ANGLE, _MUCH_PROPORTION, _LARGE_DISTANCE = 1.0, 1.3, 36.0


def crisp_energy(angle: Array, proportion: Array, image: Array) -> Array:
    """E_image + E_angle + E_prop. It has no upper bound: f_e clips it to 100."""
    return _CRISP_IMAGE * image + _CRISP_ANGLE * angle + _CRISP_PROPORTION * proportion


def _centroids() -> Array:
    """The defuzzified energy for each of 256 strengths of rule 1.

    "Few" is the complement of "much", so rule 2's minimum is 1 less rule 1's maximum, and one number settles both.
    """
    energy = np.linspace(0, 100, 201)
    high_strength = np.linspace(0, 1, 256)[:, None]
    high, low = energy / 100, 1 - energy / 100
    output = np.maximum(np.minimum(high, high_strength), np.minimum(low, 1 - high_strength))
    centroids = output @ energy / output.sum(axis=1)
    # A centroid never reaches the ends of its universe, so its range is stretched over the paper's 0 to 100.
    return np.asarray(np.interp(centroids, centroids[[0, -1]], [0, 100]), np.float32)


_CENTROIDS = _centroids()


def fuzzy_energy(angle: Array, proportion: Array, image: Array) -> Array:
    """Rule 1: the energy is high if the angle OR the proportions change much OR the distance is large.
    Rule 2: it is low if the angle AND the proportions change little AND the distance is small.
    """
    shape = np.maximum(angle * (255 / _MUCH_ANGLE), proportion * (255 / _MUCH_PROPORTION))
    high_strength = np.maximum(shape, image * (255 / _LARGE_DISTANCE), out=shape)
    return np.asarray(_CENTROIDS.take(high_strength.astype(np.intp), mode="clip"))


ENERGIES: dict[str, Energy] = {"crisp": crisp_energy, "fuzzy": fuzzy_energy}
