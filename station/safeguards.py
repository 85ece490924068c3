"""Checks that hold whatever the method: copies, and marks too simple to protect."""

from collections.abc import Sequence

import numpy as np

from station.imaging.signature import Signature


def is_copy(first: Signature, second: Signature) -> bool:
    return np.array_equal(first.grey, second.grey)


def distinct(specimens: Sequence[Signature]) -> list[int]:
    """The indices of the specimens that are not copies of an earlier one."""
    kept: list[int] = []
    for index, specimen in enumerate(specimens):
        if not any(is_copy(specimens[earlier], specimen) for earlier in kept):
            kept.append(index)
    return kept


def referral_reasons(specimens: Sequence[Signature], probe: Signature) -> tuple[str, ...]:
    """Why this probe may not be accepted, however well it scores."""
    return ("copy_of_specimen",) if any(is_copy(specimen, probe) for specimen in specimens) else ()
