"""Leave only the handwriting in a small area."""

from dataclasses import replace

import cv2
import numpy as np

from station.arrays import Array
from station.imaging.colour import several_hues
from station.imaging.ink import Ink, ink_of
from station.imaging.page import Page, above, square
from station.imaging.segment import hand_share
from station.imaging.signs import shows_print

# The segmenter's slight doubts are dropped, so that it neither shades strokes nor leaves ghosts of print.
_KEPT = np.interp(np.arange(256) / 255, (0.2, 0.8), (0, 255)).round().astype(np.uint8)
_SURELY_PRINT = 25  # a hand's share, of 255
# A piece that is mostly handwriting, with no more than a trace of sure print, is kept exactly as it is.
_HANDWRITTEN, _TRACE_PX = 0.7, 10
_RULE_PX = 220  # the ink in the lightest of rules
_LEAST_HANDEDNESS = 0.55  # a piece that the segmenter mostly doubted is a remnant of print
_SCRAP_PX, _BEYOND_DOUBT = 150, 0.78
_MOST_GRAIN = 3.0  # what passed for more was a pattern, and has gone with the print


def handwriting(page: Page, printed: bool = False, blank: Array | None = None) -> Ink:
    """`printed` says that print is expected. `blank` is the darkness of the same area of the unsigned form."""
    ink = ink_of(page.darkness)
    if not ink.masses.any():
        return ink
    hues = several_hues(page, ink.level)
    if not (printed or hues or shows_print(ink)):
        return ink
    share = hand_share(page.darkness)
    if hues and (unstamped := hues.without_others(share)) is not None:
        ink, share = ink_of(unstamped), hand_share(unstamped)
    handedness = _handedness(ink, ink.darkness, share)
    surely_print = ink.sums(ink.darkness * (share < _SURELY_PRINT)) / max(ink.level, 1)
    # With no print anywhere else, a stretch of stroke that looks printed is the signer's, unless it is a whole rule.
    printed = printed or bool(ink.masses[handedness < 1 - _HANDWRITTEN].sum() > 4 * _TRACE_PX)
    untouched = (handedness >= _HANDWRITTEN) & (surely_print < (_TRACE_PX if printed else _RULE_PX))
    untouched[0] = False
    if blank is None and untouched[ink.masses > 0].all():
        return ink
    keep = cv2.max(cv2.LUT(share, _KEPT), (untouched * np.uint8(255)).take(ink.labels))
    kept = cv2.multiply(ink.darkness, keep, scale=1 / 255)
    if blank is not None:
        kept[_explained(ink.darkness, blank)] = 0
    hand = ink_of(kept, min(ink.grain, _MOST_GRAIN))
    # A scrap cut from a piece that was mostly print, such as the corner of a box, must be beyond doubt.
    from_print = _handedness(hand, kept, (255 * handedness).astype(np.uint8).take(ink.labels)) < 0.5
    needed = np.where(from_print & (hand.masses < _SCRAP_PX), _BEYOND_DOUBT, _LEAST_HANDEDNESS)
    return replace(hand, masses=hand.masses * (_handedness(hand, kept, share) >= needed))


def _handedness(ink: Ink, darkness: Array, share: Array) -> Array:
    """The mean of a 0 to 255 share over each piece's darkness, from 0 to 1."""
    return np.asarray(ink.sums(cv2.multiply(darkness, share, scale=1 / 255)) / ink.sums(darkness).clip(1))


def _explained(darkness: Array, blank: Array) -> Array:
    """Where the blank form accounts for the ink. Beside fresh ink the segmenter's word stands, to mend crossings."""
    printed = cv2.dilate(blank, square(5))
    fresh = above(cv2.subtract(darkness, cv2.convertScaleAbs(printed, alpha=1.4)), 20)
    return np.asarray((printed > 20) & (cv2.dilate(fresh, square(11)) == 0))
