"""From an image to its one cleaned signature."""

from station.imaging.finish import finished
from station.imaging.form import Form
from station.imaging.image import Image
from station.imaging.ink import ink_of, lifted, marks_of
from station.imaging.page import page_of
from station.imaging.quality import check_resolution, why_empty
from station.imaging.signature import Signature


def extract(image: Image, form: Form | None = None, zone: str | None = None) -> Signature:
    page = page_of(image)
    check_resolution(page)
    ink = ink_of(page.darkness)
    marks = marks_of(ink)
    if not marks:
        raise why_empty(page)
    if image.cleaned:
        return Signature(image.pixels, page.sized, image.bilevel)
    return finished(page, *lifted(ink, marks[0]), ink.grain)
