"""Han and Woo's equations in plain floating point. It shares no code with the fixed-point method."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_FIRST_MASKS = [
    np.array([[-100, -100, 0, 100, 100]] * 5),
    np.array(
        [
            [-100, 32, 100, 100, 100],
            [-100, -78, 92, 100, 100],
            [-100, -100, 0, 100, 100],
            [-100, -100, -92, 78, 100],
            [-100, -100, -100, -32, 100],
        ]
    ),
    np.array(
        [
            [100, 100, 100, 100, 100],
            [-32, 78, 100, 100, 100],
            [-100, -92, 0, 92, 100],
            [-100, -100, -100, -78, 32],
            [-100, -100, -100, -100, -100],
        ]
    ),
]
MASKS = np.array([np.rot90(mask, turns).ravel() for turns in range(4) for mask in _FIRST_MASKS], float)


def kapur(histogram):
    def entropy(counts):
        shares = counts[counts > 0] / counts.sum()
        return -(shares * np.log(shares)).sum()

    levels = np.flatnonzero(histogram)[:-1]
    return max(levels, key=lambda t: entropy(histogram[: t + 1]) + entropy(histogram[t + 1 :]), default=0)


def extracted(grey):
    p = 255.0 - grey
    equalised = np.maximum(p - p.mean(axis=0), 0)  # eq. 1, 2
    padded = np.pad(equalised, 1)
    averaged = sum(padded[i : i + p.shape[0], j : j + p.shape[1]] for i in range(3) for j in range(3)) / 9  # eq. 3
    levels = np.floor(averaged + 1e-9).astype(int)  # a whole number must not round down to the level below
    return np.where(levels > kapur(np.bincount(levels.ravel())), p, 0)  # eq. 4


def densities(grey):
    windows = sliding_window_view(np.pad(extracted(grey), 2), (5, 5)).reshape(-1, 25)
    gradients = windows[windows.any(axis=1)] @ MASKS.T / np.maximum(MASKS, 0).sum(axis=1)  # eq. 5
    sums = np.bincount(gradients.argmax(axis=1), gradients.max(axis=1) ** 2, 12)  # eq. 6-8
    return sums / sums.sum()  # eq. 9


def likeness(references, probes, weighted):
    """Each probe's h as a share of the median reference's: eq. 16 accepts it from 0.65 or 0.85."""
    f, variances = references.mean(axis=0), references.var(axis=0)
    weights = np.ones(12)
    if weighted and np.ptp(variances) > 0:
        weights = 1 - (variances - variances.min()) / np.ptp(variances)  # eq. 11

    def h(x):
        return np.maximum(1 - 2.5 * np.abs(x - f) / f, 0) @ weights / weights.sum()  # eq. 12-15

    return h(probes) / np.sort(h(references))[(len(references) - 1) // 2]
