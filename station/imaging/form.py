"""A known document design, with the places where it is signed."""

from dataclasses import dataclass

from station.imaging.image import MM_PER_INCH, Box, Image
from station.imaging.signature import DPI

_PX_PER_MM = DPI / MM_PER_INCH


@dataclass(frozen=True)
class Zone:
    """A signature field, measured from the upright document's top left corner."""

    x_mm: float
    y_mm: float
    width_mm: float
    height_mm: float

    @property
    def box(self) -> Box:
        """At DPI."""
        return Box(*(round(mm * _PX_PER_MM) for mm in (self.x_mm, self.y_mm, self.width_mm, self.height_mm)))


@dataclass(frozen=True, eq=False)
class Form:
    width_mm: float
    height_mm: float
    zones: dict[str, Zone]
    blank: Image | None = None  # an upright picture of the unsigned form, cut to the paper's edges

    @property
    def box(self) -> Box:
        """At DPI."""
        return Zone(0, 0, self.width_mm, self.height_mm).box
