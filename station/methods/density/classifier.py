"""The weighted fuzzy mean classifier (eq. 10-16).

Every value is Q24, from 0 to 1. With up to 50 specimens, variances stay below 2**60 and
every product below 2**88; they are Python's integers, which cannot overflow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from station.methods.density.directions import DIRECTIONS, Densities
from station.methods.density.fixed import FRACTION_BITS, ONE


@dataclass(frozen=True)
class Prototype:
    """The paper's reference feature set."""

    means: Densities
    weights: tuple[int, ...]
    typical: int  # the fuzzy mean of the median specimen, where the paper draws one at random

    @classmethod
    def of(cls, specimens: Sequence[Densities], weighted: bool) -> "Prototype":
        by_direction = list(zip(*specimens, strict=True))
        means = tuple(sum(values) // len(values) for values in by_direction)
        weights = _variance_weights(by_direction) if weighted else (ONE // DIRECTIONS,) * DIRECTIONS
        prototype = cls(means, weights, typical=ONE)
        return replace(prototype, typical=median_low(prototype.fuzzy_mean(specimen) for specimen in specimens))

    def memberships(self, probe: Densities) -> list[int]:
        return [_membership(value, mean) for value, mean in zip(probe, self.means, strict=True)]

    def fuzzy_mean(self, probe: Densities) -> int:
        grades = zip(self.memberships(probe), self.weights, strict=True)
        return sum(membership * weight for membership, weight in grades) >> FRACTION_BITS  # eq. 15

    def accepts(self, probe: Densities, threshold_percent: int) -> bool:
        """The paper's own decision, at its threshold of 65 or 85."""
        return 100 * self.fuzzy_mean(probe) >= threshold_percent * self.typical  # eq. 16


def _variance_weights(by_direction: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """Eq. 11, scaled to sum to 1 as eq. 10 asks. That cancels its denominator, and the variances' own."""
    variances = [len(values) * sum(value * value for value in values) - sum(values) ** 2 for values in by_direction]
    steadiness = [max(variances) - variance for variance in variances]
    if not any(steadiness):
        steadiness = [1] * DIRECTIONS
    return tuple((value << FRACTION_BITS) // sum(steadiness) for value in steadiness)


def _membership(value: int, mean: int) -> int:
    if mean == 0:  # the triangle has no width
        return ONE if value == 0 else 0
    return max(0, ONE - (5 * abs(value - mean) << FRACTION_BITS) // (2 * mean))  # eq. 12-14
