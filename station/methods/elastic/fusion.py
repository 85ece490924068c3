"""From a probe's pairs, and the specimens' pairs among themselves, to the inputs of the score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from station.arrays import Array
from station.methods.elastic.pair import Pair, Template

_PEERS = 9  # each specimen is compared with at most so many others, so that enrolment grows in step with their number


@dataclass(frozen=True, eq=False)
class Profile:
    specimens: Sequence[Template]
    usual: Array | None  # the summary of a specimen against the others, averaged; None for a single specimen

    @classmethod
    def of(cls, specimens: Sequence[Template], compare: Callable[[Template, Template], Pair]) -> "Profile":
        count = len(specimens)
        if count == 1:
            return cls(specimens, None)
        steps = range(1, min(count, _PEERS + 1))
        summaries = [
            _summary([compare(specimens[(index + step) % count], probe) for step in steps])
            for index, probe in enumerate(specimens)
        ]
        return cls(specimens, np.mean(summaries, axis=0))


def nearest(pairs: Sequence[Pair]) -> int:
    return int(np.argmax([pair.measures[0] for pair in pairs]))


def score_inputs(profile: Profile, pairs: Sequence[Pair]) -> tuple[str, Array]:
    """The name of the weights that apply, and what they multiply."""
    if profile.usual is None:
        return "one_specimen", np.append(pairs[0].measures, 1)
    # The fewer the specimens, the less their agreement can be trusted, so every weight varies with their number.
    inputs = np.concatenate([_summary(pairs), profile.usual, [1]])
    return "several_specimens", np.concatenate([inputs, inputs * (2 / len(pairs) - 0.4)])


def _summary(pairs: Sequence[Pair]) -> Array:
    """The measures' means, and the nearest specimen's measures."""
    measures = np.array([pair.measures for pair in pairs])
    return np.concatenate([measures.mean(axis=0), measures[nearest(pairs)]])
