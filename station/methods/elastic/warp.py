"""The elastic fit: bend a specimen's landmarks onto the probe's, smoothly, by soft matches that narrow each round."""

from dataclasses import dataclass

import numpy as np

from station.arrays import Array
from station.methods.elastic.landmarks import LANDMARKS

_BUMP_STEP = 8  # every eighth landmark carries a Gaussian bump
_BUMP_WIDTH = 0.4  # lengths here are in the signature's RMS radius
_SHARPNESS = 10  # of a match's affinity in the cosine of the descriptors
_UNMATCHED = 3  # the affinity below which a landmark has, in effect, no partner
_ROUNDS = ((0.3, 20.0), (0.12, 2.0))  # how far a match may lie, and the stiffness of the bumps
_AFFINE = 3  # terms, which come before the bumps and are far less stiff
_STIFFNESS = np.diag(np.repeat(np.array([0.03, 1], np.float32), [_AFFINE, LANDMARKS // _BUMP_STEP]))
_ONES = np.ones(LANDMARKS, np.float32)


@dataclass(frozen=True, eq=False)
class Shape:
    """Landmarks' places, with what a fit needs of them in either role."""

    points: Array  # N x 2, centred, with an RMS radius of 1
    deviations: Array
    basis: Array  # N x (3 affine terms + bumps)
    targets: Array  # from `targets_of`

    @classmethod
    def of(cls, places: Array) -> "Shape":
        centred = places - _ONES @ places / LANDMARKS
        deviations = np.sqrt(_ONES @ centred**2 / LANDMARKS) + 0.01
        radius = np.hypot(*deviations)
        points = centred / radius
        targets = targets_of(points)
        bumps = np.exp(np.maximum(closeness(points[::_BUMP_STEP], targets).T / (2 * _BUMP_WIDTH**2), -20))
        return cls(points, deviations / radius, np.hstack([np.ones_like(points[:, :1]), points, bumps]), targets)


@dataclass(frozen=True, eq=False)
class Warp:
    points: Array  # the specimen's landmarks in the frame of the probe's Shape
    bend: float  # mean squared movement by the bumps
    shear: float  # squared size of the affine part
    movement: float  # mean squared movement in all


def targets_of(points: Array) -> Array:
    x, y = points.T
    return np.array([2 * x, 2 * y, np.full_like(x, -1), -x * x - y * y])


def closeness(points: Array, targets: Array) -> Array:
    """Minus the squared distance from each point to each target, as one matrix product."""
    x, y = points.T
    return np.asarray(np.array([x, y, x * x + y * y, np.ones_like(x)]).T @ targets)


def fit_warp(specimen: Shape, probe: Shape, cosines: Array) -> Warp:
    start = points = specimen.points * (probe.deviations / specimen.deviations)
    basis, likeness = specimen.basis, _SHARPNESS * cosines
    for reach, ridge in _ROUNDS:
        affinity = closeness(points, probe.targets / (2 * reach**2))
        affinity += likeness
        np.exp(affinity.clip(-20, 20, out=affinity), out=affinity)  # the floor keeps clear of slow subnormal numbers
        rows, columns = affinity @ _ONES + _UNMATCHED, _ONES @ affinity + _UNMATCHED
        affinity *= affinity  # the product of its row-normalised and column-normalised forms, once divided below
        sums = affinity @ (probe.basis[:, :_AFFINE] / columns[:, None]) / rows[:, None]
        sums *= LANDMARKS / (sums[:, 0].sum() + 1e-6)
        weights, pulls = sums[:, :1], sums[:, 1:] - sums[:, :1] * start
        terms = np.linalg.solve(basis.T @ (basis * weights) + ridge * _STIFFNESS, basis.T @ pulls)
        points = start + basis @ terms
    bent = basis[:, _AFFINE:] @ terms[_AFFINE:]
    bent -= _ONES @ bent / LANDMARKS
    moved, linear = points - start, terms[1:_AFFINE]
    return Warp(
        points,
        float(np.vdot(bent, bent)) / LANDMARKS,
        float(np.vdot(linear, linear)),
        float(np.vdot(moved, moved)) / LANDMARKS,
    )
