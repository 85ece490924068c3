"""From an image to its one cleaned signature."""

import cv2
import numpy as np

from station.errors import UnusableImage
from station.imaging.form import Form
from station.imaging.image import Image
from station.imaging.signature import DPI, MARGIN_PX, Signature


def extract(image: Image, form: Form | None = None, zone: str | None = None) -> Signature:
    grey = image.pixels
    bilevel = not np.any((grey > 0) & (grey < 255))
    if image.dpi and abs(image.dpi - DPI) > 1:
        grey = cv2.resize(grey, None, fx=DPI / image.dpi, fy=DPI / image.dpi, interpolation=cv2.INTER_AREA)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((grey < 200).astype(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= 12
    kept[0] = False
    if not kept.any():
        raise UnusableImage("blank", "No ink was found. Check that the signed side faces the scanner.")
    mask = cv2.dilate(kept[labels].astype(np.uint8), np.ones((5, 5), np.uint8))
    x, y, width, height = cv2.boundingRect(mask)
    crop = np.where(mask, grey, 255).astype(np.uint8)[y : y + height, x : x + width]
    return Signature(np.pad(crop, MARGIN_PX, constant_values=255), image.dpi is not None, bilevel)
