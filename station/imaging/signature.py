"""A cleaned signature: what every method compares and what the store keeps."""

import io
from dataclasses import dataclass

import numpy as np
import PIL.Image
import PIL.PngImagePlugin

from station.arrays import Array

DPI = 256
MARGIN_PX = 8


@dataclass(frozen=True, eq=False)
class Signature:
    grey: Array  # uint8 at DPI, cropped to the ink plus MARGIN_PX; paper is 255 and the ink's darkness is levelled
    sized: bool = True  # False where the source had no resolution, so that the physical size is a guess
    bilevel: bool = False  # True where the source had no greys, so that darkness says nothing of the pen's pressure

    def to_png(self) -> bytes:
        """A lossless file from which `from_png` gives this signature back."""
        text = PIL.PngImagePlugin.PngInfo()
        text.add_text("bilevel", str(int(self.bilevel)))
        file = io.BytesIO()
        PIL.Image.fromarray(self.grey).save(file, "PNG", pnginfo=text, dpi=(DPI, DPI) if self.sized else None)
        return file.getvalue()

    @classmethod
    def from_png(cls, data: bytes) -> "Signature":
        picture = PIL.Image.open(io.BytesIO(data), formats=["PNG"])
        return cls(np.asarray(picture), "dpi" in picture.info, picture.info["bilevel"] == "1")
