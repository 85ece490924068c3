"""Whether a camera's scene is still, and whether it is sharp."""

import math

import cv2
import numpy as np

from station.arrays import Array

MAX_BLUR_PX = 1.8  # a Gaussian's sigma, in a frame at most _WORKING_PX wide; a ballpoint's line is about 4 px there
_WORKING_PX = 1920
_THUMBNAIL_PX = 320
_MOVED_LEVELS = 12  # well above a sensor's noise, once it is averaged into the thumbnail
_MOVED_SHARE = 0.0005
_FINE_PX, _COARSE_PX = 1.0, 3.0
_EDGE_PX = 300  # the strongest gradients that are measured: a few centimetres of stroke
_LEAST_GRADIENT = 4  # grey levels a pixel; noise stays below it


def thumbnail(frame: Array) -> Array:
    """Small and grey, at a standard brightness: mains flicker is not movement."""
    small = _grey(frame, _THUMBNAIL_PX).astype(np.float32)
    return np.asarray(small * (160 / max(float(small.mean()), 1)))


def moved(earlier: Array, later: Array) -> bool:
    """Between two thumbnails."""
    return earlier.shape != later.shape or float(np.mean(cv2.absdiff(earlier, later) > _MOVED_LEVELS)) > _MOVED_SHARE


def blur_px(frame: Array) -> float | None:
    """How wide the strongest edges are, whatever their contrast; None where the scene has none.

    A step blurred by s and then by t has a peak gradient proportional to 1 / sqrt(s² + t²). The ratio of the peaks at
    two values of t therefore gives s.
    """
    grey = _grey(frame, _WORKING_PX).astype(np.float32)
    fine = _gradient(grey, _FINE_PX)
    edges = np.argpartition(fine, -_EDGE_PX)[-_EDGE_PX:]
    if fine[edges].mean() < _LEAST_GRADIENT:
        return None
    ratio = float(fine[edges].mean() / _gradient(grey, _COARSE_PX)[edges].mean()) ** 2
    return math.sqrt(max(0, _COARSE_PX**2 - ratio * _FINE_PX**2) / (ratio - 1)) if ratio > 1 else math.inf


def _grey(frame: Array, width_px: int) -> Array:
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    scale = width_px / grey.shape[1]
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else grey


def _gradient(grey: Array, sigma_px: float) -> Array:
    smooth = cv2.GaussianBlur(grey, (0, 0), sigma_px)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
    return cv2.magnitude(across, down).ravel()
