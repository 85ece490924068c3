"""A known document design, with the places where it is signed."""

from dataclasses import dataclass

from station.imaging.image import Image


@dataclass(frozen=True)
class Zone:
    """A signature field, measured from the upright document's top left corner."""

    x_mm: float
    y_mm: float
    width_mm: float
    height_mm: float


@dataclass(frozen=True, eq=False)
class Form:
    width_mm: float
    height_mm: float
    zones: dict[str, Zone]
    blank: Image | None = None
