"""A decoded picture."""

from dataclasses import dataclass
from typing import NamedTuple

from station.arrays import Array


class Box(NamedTuple):
    """A rectangle in an image's pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Image:
    pixels: Array  # uint8, height x width (grey) or height x width x 3 (RGB)
    dpi: float | None  # None where the file gives no believable resolution
