"""Ammar's extraction of the ink (eq. 1-4), with Kapur's threshold.

For an image of m rows, eq. 1-3 are exact in units of 1/9m of a grey level. They reach at most 9 * 255 * m, which
fits int32 up to 935,000 rows. The entropies' sums reach 31 * 2**24 a pixel, which fits int64 up to 2**31 pixels.
"""

import numpy as np

from station.arrays import Array
from station.methods.density.fixed import log2


def extract_ink(grey: Array) -> Array:
    """uint8: the darkness of the strokes, and 0 on the background."""
    ink = ~grey
    rows, columns = ink.shape
    equalised = np.zeros((rows + 2, columns + 2), np.int32)
    scaled = ink * np.int32(rows)
    scaled -= ink.sum(axis=0, dtype=np.int32)  # eq. 1
    np.maximum(scaled, 0, out=equalised[1:-1, 1:-1])  # eq. 2
    sums = equalised[:-2] + equalised[1:-1] + equalised[2:]
    levels = ((sums[:, :-2] + sums[:, 1:-1] + sums[:, 2:]) // (9 * rows)).astype(np.uint8)  # eq. 3
    return np.asarray(ink * (levels > kapur_threshold(_histogram(levels))))  # eq. 4


def _histogram(levels: Array) -> Array:
    """Most pixels are paper, which is quicker to count by subtraction."""
    marked = levels[levels > 0]
    counts = np.bincount(marked, minlength=256)
    counts[0] = levels.size - marked.size
    return counts


def kapur_threshold(counts: Array) -> int:
    """The level that gives the most entropy to those up to it and those above it, taken apart."""
    levels = np.flatnonzero(counts)
    if len(levels) < 2:
        return 0
    counts = counts[levels]
    # A class of N pixels with n at each level has the entropy log N - sum(n log n) / N.
    pixels, terms = np.cumsum(counts), np.cumsum(counts * log2(counts))
    sizes = np.array([pixels[:-1], pixels[-1] - pixels[:-1]])
    sums = np.array([terms[:-1], terms[-1] - terms[:-1]])
    return int(levels[(log2(sizes) - sums // sizes).sum(axis=0).argmax()])
