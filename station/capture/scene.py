"""Whether a camera's scene is still, and whether it is sharp."""

import cv2
import numpy as np

from station.arrays import Array

# Edge widths in a frame at most _WORKING_PX wide. A pen's line in focus has about 3.
SHARP_PX = 4.0
SOFT_PX = 5.5  # a soft lens at its best; whether the signature is usable is judged later, on its own strokes
_WORKING_PX = 1920
_THUMBNAIL_PX = 320
_MOVED_LEVELS = 12  # well above a sensor's noise, once it is averaged into the thumbnail
_MOVED_SHARE = 0.0005
_EDGE_PX = 300  # the strongest slopes that are measured: a few centimetres of stroke
_REACH_PX = 7  # from an edge to the full ink on one side of it and the paper on the other
_LEAST_SLOPE = 5  # grey levels a pixel; noise stays below it


def thumbnail(frame: Array) -> Array:
    """Small and grey, at a standard brightness: mains flicker is not movement."""
    small = _grey(frame, _THUMBNAIL_PX).astype(np.float32)
    return np.asarray(small * (160 / max(float(small.mean()), 1)))


def moved(earlier: Array, later: Array) -> bool:
    """Between two thumbnails."""
    return earlier.shape != later.shape or float(np.mean(cv2.absdiff(earlier, later) > _MOVED_LEVELS)) > _MOVED_SHARE


def edge_width_px(frame: Array) -> float | None:
    """The strongest edges' height over their slope, which does not depend on contrast; None where there are none."""
    grey = cv2.GaussianBlur(_grey(frame, _WORKING_PX), (3, 3), 0.5)
    across, down = (gradient.astype(np.float32) for gradient in cv2.spatialGradient(grey))
    slopes = cv2.magnitude(across, down).ravel() / 8  # Sobel's kernel sums eight slopes
    edges = np.flatnonzero(slopes > _LEAST_SLOPE)
    if len(edges) < _EDGE_PX:
        return None
    edges = edges[np.argpartition(slopes[edges], -_EDGE_PX)[-_EDGE_PX:]]
    heights = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2 * _REACH_PX + 1,) * 2, np.uint8)).ravel()
    return float(np.median(heights[edges] / slopes[edges]))


def _grey(frame: Array, width_px: int) -> Array:
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    scale = width_px / grey.shape[1]
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else grey
