"""The sheet that calibrates a camera: ArUco markers all over it, so that a camera may see any part."""

import io

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from station.arrays import Array
from station.imaging.image import MM_PER_INCH

COLUMNS, ROWS = 7, 9  # they fit on Letter as well as A4
MARKER_MM, PITCH_MM = 12, 26
RULER_MM = 150
PX_PER_MM = 10  # 254 dpi puts every edge on a whole pixel
_PAGE_MM = (210, 297)
_FIRST_MM = (21, 42)  # the first marker's top left corner
_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_100)


def corners_mm(marker: int) -> Array:
    """On the page, clockwise from the top left."""
    origin = np.add(_FIRST_MM, np.multiply((marker % COLUMNS, marker // COLUMNS), PITCH_MM))
    return np.asarray(origin + MARKER_MM * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))


def page() -> PIL.Image.Image:
    pixels = np.full((_PAGE_MM[1] * PX_PER_MM, _PAGE_MM[0] * PX_PER_MM), 255, np.uint8)
    side = MARKER_MM * PX_PER_MM
    for marker in range(COLUMNS * ROWS):
        x, y = corners_mm(marker)[0] * PX_PER_MM
        pixels[y : y + side, x : x + side] = cv2.aruco.generateImageMarker(_DICTIONARY, marker, side)
    sheet = PIL.Image.fromarray(pixels)
    draw = PIL.ImageDraw.Draw(sheet)
    left, right = _FIRST_MM[0] * PX_PER_MM, (_FIRST_MM[0] + RULER_MM) * PX_PER_MM
    words = (
        "Signature Station camera sheet. Print at actual size, and lay it flat where slips will lie.\n"
        f"The line is {RULER_MM} mm long. If it is not, give its length to sigstation calibrate --ruler-mm."
    )
    draw.text((left, 170), words, font=PIL.ImageFont.load_default(38), spacing=14)
    draw.line([(left, 300), (left, 330), (right, 330), (right, 300)], width=3)
    return sheet


def pdf() -> bytes:
    file = io.BytesIO()
    page().convert("1", dither=PIL.Image.Dither.NONE).save(file, "PDF", resolution=PX_PER_MM * MM_PER_INCH)
    return file.getvalue()


def find_markers(frame: Array) -> dict[int, Array]:
    """The corners, in the frame's pixels, of each of the sheet's markers that it shows."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    corners, markers, _ = cv2.aruco.ArucoDetector(_DICTIONARY, parameters).detectMarkers(grey)
    found = zip(np.ravel(markers) if len(corners) else (), corners, strict=True)
    return {int(marker): np.reshape(quad, (4, 2)) for marker, quad in found if marker < COLUMNS * ROWS}
