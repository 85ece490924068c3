"""Decode a file into an Image."""

import io
from os import PathLike
from pathlib import Path

import numpy as np
import PIL.Image

from station.errors import UnreadableImage
from station.imaging.image import Image


def read_image(source: str | PathLike[str] | bytes, dpi: float | None = None) -> Image:
    try:
        picture = PIL.Image.open(io.BytesIO(source if isinstance(source, bytes) else Path(source).read_bytes()))
        return Image(np.asarray(picture.convert("L")), dpi or picture.info.get("dpi", (None,))[0])
    except OSError as error:
        raise UnreadableImage("unreadable_image", f"The image cannot be read: {error}.") from error
