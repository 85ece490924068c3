"""Fixed-point numbers. Q24 means an integer that stands for itself divided by 2**24."""

import numpy as np

from station.arrays import Array

FRACTION_BITS = 24
ONE = 1 << FRACTION_BITS

_TABLE_BITS = 10  # with linear interpolation, 1024 steps give a logarithm to 4e-7
_WORK_BITS = 30  # a mantissa below 2**31, whose square fits in 64 bits
_POWERS_OF_TWO = 1 << np.arange(_WORK_BITS + 1, dtype=np.int64)


def _log2_table() -> Array:
    """log2 of 1 to 2 in Q24. Squaring doubles a logarithm, so each squaring gives its next bit."""
    mantissas = np.arange(1 << _TABLE_BITS, 2 << _TABLE_BITS, dtype=np.int64) << (_WORK_BITS - _TABLE_BITS)
    logarithms = np.zeros_like(mantissas)
    for _ in range(FRACTION_BITS):
        mantissas = mantissas * mantissas >> _WORK_BITS
        bits = mantissas >> (_WORK_BITS + 1)
        mantissas >>= bits
        logarithms = 2 * logarithms + bits
    return np.append(logarithms, ONE)


_LOG2 = _log2_table()


def log2(counts: Array) -> Array:
    """Q24 logarithms of int64 counts from 1 to 2**31 - 1."""
    exponents = np.searchsorted(_POWERS_OF_TWO, counts, side="right") - 1
    fractions = (counts << (_WORK_BITS - exponents)) - (1 << _WORK_BITS)
    rest_bits = _WORK_BITS - _TABLE_BITS
    steps, rests = fractions >> rest_bits, fractions & ((1 << rest_bits) - 1)
    below, above = _LOG2[steps], _LOG2[steps + 1]
    return np.asarray((exponents << FRACTION_BITS) + below + ((above - below) * rests >> rest_bits))
