"""Place a specimen's snake on a probe, adjust it, and measure the fit."""

from dataclasses import dataclass

import numpy as np

from station.arrays import Array
from station.methods.snake.amini import least_energy_choices
from station.methods.snake.energy import Energy
from station.methods.snake.outline import Outline
from station.methods.snake.potential import Potential

CONTROL_POINTS = 64
STEPS = (4.5, 3, 1.5)  # frame units that a control point may move in each round of the programme
COINCIDENCE_REACH = 5.0  # the paper's k_fc / g, in frame units
COVER_REACH = 3.0  # the paper's g
TURN_COST = 4.0  # frame units for each half radian between two strokes' directions
_MOVES = np.array([0, 1, 1j, -1, -1j, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j], np.complex64)[:, None]  # staying wins a tie


@dataclass(frozen=True, eq=False)
class Adjusted:
    points: Array  # every point of the specimen's outline, in the probe's frame
    misses: Array  # c(p) of each, from 0 on a stroke of the probe to 1
    gaps: Array  # from each point of the probe to the snake, in units of g
    energy: float

    @property
    def measures(self) -> Array:
        """The paper's coincidence f_c, distance f_d and energy f_e."""
        return np.array([1 - self.misses.mean(), (self.gaps < 1).mean(), self.energy], np.float32)


def adjust(specimen: Outline, probe: Outline, potential: Potential, energy: Energy) -> Adjusted:
    # Both outlines lie about their centres of gravity, which therefore coincide.
    points, tangents = specimen.points, specimen.tangents
    controls = np.linspace(0, len(points) - 1, CONTROL_POINTS).astype(np.intp)
    rest = snake = points[controls]
    for step in STEPS:
        candidates = snake + step * _MOVES
        energies = control_energies(candidates, rest, potential.at(candidates, tangents[controls]), energy)
        choices = least_energy_choices(energies)
        snake = candidates[choices, np.arange(CONTROL_POINTS)]
    chosen = energies[np.arange(len(energies)), choices[:-2], choices[1:-1], choices[2:]]

    # Between control points the strokes keep their own curves and follow their neighbours' moves.
    points = points + np.interp(np.arange(len(points)), controls, snake - rest).astype(np.complex64)
    misses = np.minimum(potential.at(points, tangents) / COINCIDENCE_REACH, 1)
    gaps = _gaps(probe.points, probe.tangents, points, tangents) / COVER_REACH
    return Adjusted(points, misses, gaps, float(np.minimum(chosen, 100).mean()))


def control_energies(candidates: Array, rest: Array, potentials: Array, energy: Energy) -> Array:
    """From K x N candidate positions, the (N - 2) x K x K x K energies that Amini's programme takes."""
    # Each segment as a multiple of itself at rest. Neighbouring ones then differ in argument by the change of the
    # turning angle, and in log modulus by the change of their proportion. The 1s soften segments of no length.
    rest_segments = np.diff(rest)
    segments = (candidates[None, :, 1:] - candidates[:, None, :-1]) * rest_segments.conj() + 1
    turns, scales = np.angle(segments), np.log((np.abs(segments) + 1e-6) / (np.abs(rest_segments) ** 2 + 1))
    angle = np.abs(turns[None, :, :, 1:] - turns[:, :, None, :-1])
    proportion = np.abs(scales[None, :, :, 1:] - scales[:, :, None, :-1])
    image = potentials[:, None, None, :-2] + potentials[None, :, None, 1:-1] + potentials[None, None, :, 2:]
    return energy(angle, proportion, image).transpose(3, 0, 1, 2)


def _gaps(points: Array, tangents: Array, snake_points: Array, snake_tangents: Array) -> Array:
    """From each point to the nearest of the snake, where a difference of direction counts as distance too."""
    ours, theirs = _oriented(points, tangents), _oriented(snake_points, snake_tangents)
    squares = ours @ (-2 * theirs.T)
    squares += (theirs * theirs).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares.min(axis=1) + (ours * ours).sum(axis=1), 0)))


def _oriented(points: Array, tangents: Array) -> Array:
    """float32 N x 4: x, y, and the doubled direction, which is the same for a stroke drawn either way."""
    directions = TURN_COST * (tangents / (np.abs(tangents) + 1e-6)) ** 2
    return np.column_stack([points, directions]).view(np.float32)
