"""Elastic matching, the default method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from station.arrays import Array
from station.imaging.signature import Signature
from station.methods.elastic.landmarks import DIRECTIONS, PLACES, Landmarks, find_landmarks
from station.methods.method import StrokeFit
from station.methods.strokes import strokes_of


@dataclass(frozen=True, eq=False)
class Template:
    landmarks: Landmarks
    descriptors: Array


@dataclass(frozen=True, eq=False)
class Pair:
    specimen: Template
    matches: Array
    specimen_costs: Array
    probe_costs: Array


class Elastic:
    @classmethod
    def load(cls, folder: Path) -> "Elastic":
        return cls()

    def describe(self, signature: Signature) -> Template:
        landmarks = find_landmarks(strokes_of(signature))
        densities = landmarks.surroundings[:, : PLACES * DIRECTIONS].astype(np.float32) - 20
        return Template(landmarks, densities / np.linalg.norm(densities, axis=1, keepdims=True))

    def compare(self, specimen: Template, probe: Template) -> Pair:
        a, b = specimen.landmarks.places, probe.landmarks.places
        distances = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
        costs = 1 - specimen.descriptors @ probe.descriptors.T + 0.1 * distances
        return Pair(specimen, costs.argmin(1), costs.min(1), costs.min(0))

    def profile(self, specimens: Sequence[Template], compare: Callable[[Template, Template], Pair]) -> None:
        return None

    def score(self, profile: None, probe: Template, pairs: Sequence[Pair]) -> float:
        return -float(np.log(min(pair.specimen_costs.mean() + pair.probe_costs.mean() for pair in pairs) + 1e-3))

    def explain(self, profile: None, probe: Template, pairs: Sequence[Pair]) -> StrokeFit:
        best = int(np.argmin([pair.probe_costs.mean() for pair in pairs]))
        pair, pixels = pairs[best], probe.landmarks.pixels
        return StrokeFit(
            best,
            pair.specimen.landmarks.pixels,
            pixels[pair.matches],
            np.clip(2 * pair.specimen_costs, 0, 1),
            pixels,
            np.clip(2 * pair.probe_costs, 0, 1),
        )
