"""The ways in which a specimen comes back as a copy. Each is (Image, Generator) -> Image, with the dpi kept true."""

import cv2
import numpy as np

from station.imaging.image import Image


def _warped(image, degrees=0.0, scale=1.0, stretch=1.0):
    height, width = image.pixels.shape
    linear = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2] @ np.diag([stretch, 1])
    size = np.abs(linear) @ (width, height) + 40
    matrix = np.column_stack([linear, size / 2 - linear @ (width / 2, height / 2)])
    smooth = cv2.GaussianBlur(image.pixels, (0, 0), 0.4 / scale) if scale < 1 else image.pixels
    return Image(cv2.warpAffine(smooth, matrix, tuple(size.astype(int)), borderValue=255), image.dpi)


def _resampled(image, dpi):
    factor = dpi / image.dpi
    return cv2.resize(image.pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def turned(image, rng):
    return _warped(image, degrees=rng.uniform(0, 360))


def rescaled(image, rng):
    return _warped(image, scale=2 ** rng.uniform(-0.8, 0.8))


def stretched(image, rng):
    return _warped(image, stretch=rng.uniform(0.9, 1.1))


def recompressed(image, rng):
    _, file = cv2.imencode(".jpg", _resampled(image, 150), [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 60))])
    return Image(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE), 150)


def binarised(image, rng):
    return Image(np.where(_resampled(image, 200) < rng.uniform(150, 210), 0, 255).astype(np.uint8), 200)


def rescanned(image, rng):
    image = _warped(image, rng.uniform(-4, 4), rng.uniform(0.97, 1.03), rng.uniform(0.99, 1.01))
    blurred = cv2.GaussianBlur(image.pixels, (0, 0), rng.uniform(0.5, 1.2)) / 255
    grey = blurred ** rng.uniform(0.8, 1.6) * rng.uniform(215, 250) + rng.normal(0, 4, blurred.shape)
    return Image(grey.clip(0, 255).astype(np.uint8), image.dpi)


def all_at_once(image, rng):
    return recompressed(rescanned(_warped(image, rng.uniform(0, 360), rng.uniform(0.75, 1.3)), rng), rng)


COPIES = (turned, rescaled, stretched, recompressed, binarised, rescanned, all_at_once)
