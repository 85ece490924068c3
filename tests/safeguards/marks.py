"""Marks too simple to protect, drawn by an unsteady hand."""

import cv2
import numpy as np

from station.imaging.signature import Signature


def _arc(turns, squash=1.0, drift=0.0):
    along = np.linspace(0, 1, 80)
    angles = 2 * np.pi * turns * along
    return (np.cos(angles) + 1j * squash * np.sin(angles)) * (1 + drift * along)


_ALONG = np.linspace(-1, 1, 60)
MARKS = {
    "stroke": [[-1, 1]],
    "bowed stroke": [_arc(0.3)],
    "wavy stroke": [_ALONG + 0.12j * np.sin(6 * _ALONG)],
    "two strokes": [[-1 - 0.2j, 1 - 0.2j], [-0.9 + 0.2j, 1 + 0.25j]],
    "cross": [[-1 - 1j, 1 + 1j], [-1 + 1j, 1 - 1j]],
    "flat cross": [[-1 - 0.4j, 1 + 0.4j], [-1 + 0.4j, 1 - 0.4j]],
    "plus": [[-0.6, 0.6], [-0.6j, 1j]],
    "tick": [[-0.6, -0.2 + 0.5j, 1 - 0.9j]],
    "corner": [[-1j, 0.5j, 1 + 0.5j]],
    "hook": [_arc(0.5) * 0.5 - 0.5, [0, -1.5j]],
    "circle": [_arc(1)],
    "open circle": [_arc(0.8)],
    "overrun circle": [_arc(1.15, drift=0.12)],
    "oval": [_arc(1.03, squash=0.45, drift=0.05)],
    "triangle": [[-1 + 0.7j, 1 + 0.7j, -1j, -1 + 0.7j]],
    "square": [[-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j]],
    "zed": [[-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j]],
}


def drawn(name, rng):
    """The mark on paper at 256 dpi: 8 to 40 mm across, at any angle, with any pen."""
    radius_px = rng.uniform(40, 200)
    placing = radius_px * np.exp(1j * rng.uniform(0, 2 * np.pi))
    side = int(4 * radius_px)
    paper = np.full((side, side), 255, np.uint8)
    width_px = int(rng.integers(2, 7))
    for corners in MARKS[name]:
        along = np.linspace(0, 1, 200)
        line = np.interp(along, np.linspace(0, 1, len(corners)), np.array(corners, complex))
        for waves in (1, 2, 5):
            sway = rng.normal(0, 0.025 / waves, 2) @ (1, 1j)
            line += sway * np.sin(2 * np.pi * (waves * along + rng.random()))
        points = (line * placing + side / 2 * (1 + 1j)).view(float).reshape(-1, 2)
        cv2.polylines(paper, [np.rint(points * 16).astype(np.int32)], False, 50, width_px, cv2.LINE_AA, 4)
    return paper


def mark(name, rng):
    return Signature(drawn(name, rng))
