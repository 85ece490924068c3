"""Quick signs that a crop holds print. They decide only whether the segmenter is worth its time."""

import math

import cv2
import numpy as np

from station.arrays import Array
from station.imaging.ink import Ink
from station.imaging.page import above

_RULE_PX = 140  # the least ink on one straight line that may be a rule
_RULE_SHARE, _DASHED_SHARE = 0.58, 0.35  # of the ink's width; crossing strokes hide the rest of a rule's edge
_DASHES = 12
_RULE_SPAN = 0.85  # of the ink's width, from one end of a rule to the other
_RULE_BOW_PX = 1.0
_RULE_SKEW = math.radians(11)
_GLYPH_PX = (8, 110)  # heights, from small print to a heading
_MOST_PARTS = 90  # more separate parts than a broken stroke leaves


def shows_print(ink: Ink) -> bool:
    firm = above(ink.darkness, 0.3 * ink.level)
    outlines, _ = cv2.findContours(firm, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(outlines) > 4 * _MOST_PARTS:
        return True
    parts = np.array([cv2.boundingRect(outline) for outline in outlines]).reshape(-1, 4)
    dashed = np.count_nonzero((parts[:, 3] <= 6) & (parts[:, 2] >= 2)) >= _DASHES
    share = _DASHED_SHARE if dashed else _RULE_SHARE
    return _patterned(ink, parts) or _lettered(parts) or _bars_or_words(ink) or _ruled(firm, share)


def _patterned(ink: Ink, parts: Array) -> bool:
    """Many parts, or much faint ink that is not the soft edge of a stroke."""
    counts = cv2.calcHist([ink.darkness], [0], ink.faint, [2], [0, 0.6 * ink.level]).ravel()
    faint_share = counts[0] / max(cv2.countNonZero(ink.faint), 1)
    return bool(np.count_nonzero(parts[:, 2:].max(axis=1) >= 4) > _MOST_PARTS or faint_share > 0.66)


def _lettered(parts: Array) -> bool:
    """Neighbours that stand on one baseline and reach one height, as type does."""
    x, y, width, height = parts[(parts[:, 3] >= _GLYPH_PX[0]) & (parts[:, 3] <= _GLYPH_PX[1])].T
    gap = x - (x + width)[:, None]
    standing = (gap >= -2) & (gap <= 0.5 * height) & (abs(y + height - (y + height)[:, None]) <= 1)
    return bool(standing.sum() + (standing & (abs(y - y[:, None]) <= 1)).sum() >= 4)


def _bars_or_words(ink: Ink) -> bool:
    """A piece that is a thin level or upright bar, or as low and dense as a printed word."""
    width, height = (ink.boxes[1:, 2:] - ink.boxes[1:, :2]).T
    long, short = np.maximum(width, height), np.minimum(width, height)
    bars = (long >= 70) & (short <= 10 + long / 50)
    words = (height <= 42) & (height >= 15) & (width >= 50) & (ink.masses[1:] >= 0.2 * width * height)
    return bool(((bars | words) & (ink.masses[1:] > 0)).any())


def _ruled(firm: Array, share: float) -> bool:
    _, _, width, height = cv2.boundingRect(firm)
    if height >= 100 and cv2.reduce(firm, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).max() >= 0.8 * 255 * height:
        return True
    upper_edges = cv2.subtract(firm, np.roll(firm, 1, axis=0))
    votes = max(_RULE_PX, min(round(share * width), 3 * _RULE_PX))
    least, most = math.pi / 2 - _RULE_SKEW, math.pi / 2 + _RULE_SKEW
    lines = cv2.HoughLines(upper_edges, 2, _RULE_SKEW / 33, round(0.8 * votes), min_theta=least, max_theta=most)
    if lines is None or not len(lines):
        return False
    # A head stroke or an underline can gather the votes too, but it wanders, bows or stops short.
    distance, angle = lines[0, 0]
    xs, ys = cv2.findNonZero(upper_edges).reshape(-1, 2).T
    on_line = abs(xs * math.cos(angle) + ys * math.sin(angle) - distance) <= 2.5
    xs, ys = xs[on_line], ys[on_line]
    powers = np.vander(2 * (xs - xs.min()) / np.ptp(xs) - 1, 3)  # -1 to 1, so that the square's weight is the bow
    parabola = np.linalg.lstsq(powers, ys)[0]
    xs = xs[abs(powers @ parabola - ys) <= 0.8]
    long = len(xs) >= 3 * _RULE_PX or (len(xs) >= votes and np.ptp(xs) >= _RULE_SPAN * width)
    return bool(long and abs(parabola[0]) <= _RULE_BOW_PX)
