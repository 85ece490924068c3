"""Turn a mark's darkness into a Signature."""

import math

import cv2

from station.arrays import Array
from station.imaging.image import Box
from station.imaging.ink import FULL_INK, ink_level
from station.imaging.page import Page, histogram
from station.imaging.quality import check_mark
from station.imaging.resolution import resampled
from station.imaging.signature import MARGIN_PX, Signature

_TYPICAL_RADIUS_PX = 125  # the root mean square distance of ink from its centre: the public collections' median


def finished(page: Page, darkness: Array, box: Box, grain: float) -> Signature:
    """Judged, levelled by a linear gain and given its margin. Raises UnusableImage."""
    level = max(ink_level(histogram(darkness)), 1)
    check_mark(page, darkness, box, level, grain)
    if not page.sized:
        darkness = resampled(darkness, _typical_scale(darkness))
        level = max(ink_level(histogram(darkness)), 1)
    grey = cv2.bitwise_not(cv2.convertScaleAbs(darkness, alpha=FULL_INK / level))
    margins = (MARGIN_PX,) * 4
    return Signature(cv2.copyMakeBorder(grey, *margins, cv2.BORDER_CONSTANT, value=255), page.sized, page.bilevel)


def _typical_scale(darkness: Array) -> float:
    """The page was scaled by the pen's width. Size is the steadier guide of the two, so it gets the larger say."""
    moments = cv2.moments(darkness)
    radius = math.sqrt((moments["mu20"] + moments["mu02"]) / moments["m00"])
    return min(math.pow(_TYPICAL_RADIUS_PX / radius, 0.75), 2.5)
