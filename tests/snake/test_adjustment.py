from itertools import product

import cv2
import numpy as np
import pytest

from station import Signature
from station.methods.snake import Template
from station.methods.snake.adjustment import control_energies
from station.methods.snake.amini import least_energy_choices
from station.methods.snake.energy import ENERGIES, crisp_energy, fuzzy_energy
from station.methods.snake.outline import outline_of
from station.methods.snake.potential import REACH, Potential

either_energy = pytest.mark.parametrize("energy", ENERGIES.values(), ids=ENERGIES)
ALONG = np.linspace(0, 1, 400)
LOOPS = 60 + 400 * ALONG + 40 * np.cos(22 * ALONG) + 1j * (120 + 60 * np.sin(22 * ALONG))


def drawn(*strokes):
    paper = np.full((600, 1200), 255, np.uint8)
    lines = [np.rint([np.real(stroke), np.imag(stroke)]).T.astype(np.int32) for stroke in strokes]
    return Signature(cv2.polylines(paper, lines, False, 50, 3, cv2.LINE_AA))


def fitted(specimen, probe, energy):
    return Template(outline_of(specimen)).fitted_to(Template(outline_of(probe)), energy)


@pytest.mark.parametrize(("points", "candidates", "seed"), list(product((3, 4, 6), (1, 2, 4), range(3))))
def test_the_programme_finds_what_brute_force_finds(points, candidates, seed):
    energies = np.random.default_rng(seed).random((points - 2, *[candidates] * 3))
    best = min(
        product(range(candidates), repeat=points),
        key=lambda path: sum(energies[(index, *path[index : index + 3])] for index in range(points - 2)),
    )
    assert tuple(least_energy_choices(energies)) == best


@either_energy
@pytest.mark.parametrize("seed", range(3))
def test_the_programme_minimises_the_energy_as_defined_on_the_polygon(energy, seed):
    rng = np.random.default_rng(seed)
    rest = np.cumsum(40 * np.exp(1j * rng.uniform(-1, 1, 5)))
    candidates = rest + rng.normal(0, 5, (3, 5)) + 1j * rng.normal(0, 5, (3, 5))
    potentials = rng.uniform(0, 8, (3, 5))

    def total(path):
        segments, at_rest = np.diff(candidates[path, range(5)]), np.diff(rest)
        angle = np.abs(np.diff(np.angle(segments)) - np.diff(np.angle(at_rest)))
        proportion = np.abs(np.log(np.abs(segments[1:] / segments[:-1]) / np.abs(at_rest[1:] / at_rest[:-1])))
        return energy(angle, proportion, np.convolve(potentials[path, range(5)], [1, 1, 1], "valid")).sum()

    choices = least_energy_choices(control_energies(candidates, rest, potentials, energy))
    assert total(choices) == pytest.approx(min(map(total, product(range(3), repeat=5))), rel=1e-3)


def test_moving_turning_or_scaling_the_whole_snake_costs_no_shape_energy():
    rest = LOOPS[::20]
    moved = (rest * 1.3 * np.exp(0.4j) + 25)[None]
    assert control_energies(moved, rest, np.zeros(moved.shape), crisp_energy).max() < 0.1


@pytest.mark.parametrize("variable", range(3))
def test_any_one_large_input_makes_the_fuzzy_energy_high(variable):
    inputs = np.zeros((3, 200))
    inputs[variable] = np.linspace(0, (2, 2, 60)[variable], 200)
    energies = fuzzy_energy(*inputs)
    assert (energies[0], energies[-1]) == (0, 100)
    assert (np.diff(energies) >= 0).all()


def test_the_fuzzy_energy_is_50_where_both_rules_fire_alike():
    assert fuzzy_energy(*np.array([[0.5], [0.1], [3.0]])) == pytest.approx(50, abs=1)


def test_the_potential_is_the_distance_to_a_stroke_of_the_same_direction():
    line = np.arange(-30, 31) + 0j
    potential = Potential.of(line, np.ones_like(line))
    places, tangents = np.array([5j, 5j, 0, 500]), np.array([1, -1, 1j, 1])
    assert potential.at(places, tangents) == pytest.approx([5, 5, REACH, REACH], rel=0.05)


def test_the_outline_follows_each_stroke_once_and_lifts_the_pen_between_them():
    outline = outline_of(drawn([50 + 50j, 250 + 50j], [300 + 60j, 300 + 200j]))
    pixels = outline.to_pixels(outline.points)
    steps = np.hypot(*np.diff(pixels, axis=0).T)
    assert pixels[[0, -1]] == pytest.approx(np.array([[50, 50], [300, 200]]), abs=3)
    assert (steps > 3).sum() == 1
    assert steps[steps <= 3].sum() == pytest.approx(340, abs=10)


@either_energy
def test_size_and_place_do_not_matter(energy):
    coincidence, distance, snake_energy = fitted(drawn(LOOPS), drawn(LOOPS * 1.8 + 90 + 70j), energy).measures
    assert min(coincidence, distance) > 0.9
    assert snake_energy < 5


@either_energy
def test_the_snake_follows_a_bend(energy):
    specimen, probe = drawn(LOOPS), drawn(LOOPS + 16j * np.sin(7 * ALONG))
    target = outline_of(probe).points
    before, after = (
        np.abs(points[:, None] - target).min(axis=1).mean()
        for points in (outline_of(specimen).points, fitted(specimen, probe, energy).points)
    )
    assert after < 0.6 * before


@either_energy
def test_extra_ink_lowers_the_distance_measure_and_missing_ink_the_coincidence(energy):
    plain, crossed = drawn(LOOPS), drawn(LOOPS, [90 + 120j, 430 + 120j])
    extra, missing = fitted(plain, crossed, energy).measures, fitted(crossed, plain, energy).measures
    assert extra[1] < missing[1] - 0.1
    assert missing[0] < extra[0] - 0.05


@either_energy
@pytest.mark.parametrize("stroke", [[], [[9 + 9j, 9 + 9j]], [[9 + 9j, 1100 + 9j]]], ids=["nothing", "dot", "line"])
def test_degenerate_marks_give_poor_measures_and_no_fault(energy, stroke):
    for pair in ((drawn(*stroke), drawn(LOOPS)), (drawn(LOOPS), drawn(*stroke))):
        measures = fitted(*pair, energy).measures
        assert np.isfinite(measures).all()
        assert measures[:2].min() < 0.3
