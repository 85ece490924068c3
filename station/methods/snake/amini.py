"""Amini, Weymouth and Jain's dynamic programme, for an energy that spans three control points."""

from itertools import pairwise

import numpy as np

from station.arrays import Array


def least_energy_choices(energies: Array) -> Array:
    """One candidate for each of N control points, such that the sum of the energies is least.

    `energies[i, a, b, c]` is that of point i + 1 at its candidate b, between candidates a and c of its neighbours.
    """
    totals = energies.copy()
    for earlier, later in pairwise(totals):
        later += np.minimum.reduce(earlier)[:, :, None]  # the cheapest way to each pair of candidates
    last = np.unravel_index(totals[-1].argmin(), totals.shape[1:])
    backwards = [last[2], last[1], last[0]]
    for total in totals[-2::-1]:
        backwards.append(total[:, backwards[-1], backwards[-2]].argmin())
    return np.array(backwards[::-1])
