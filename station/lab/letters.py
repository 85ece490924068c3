"""A folder of pages whose boxes.json marks each signature."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from station.imaging.image import Box


class _Marked(msgspec.Struct):
    author: int | None
    box: Box


@dataclass(frozen=True)
class Letter:
    path: Path
    boxes: tuple[Box, ...]
    held_out: bool  # from fitting


def held_out(name: str) -> bool:
    """One name in five, whatever others there are."""
    return zlib.crc32(name.encode()) % 5 == 0


def read_letters(folder: Path) -> list[Letter]:
    """Signers are held out whole. The rare page that signers of both sides share is left out."""
    pages = msgspec.json.decode((folder / "boxes.json").read_bytes(), type=dict[str, list[_Marked]])
    letters = []
    for name, marks in sorted(pages.items()):
        authors = [f"author {mark.author}" for mark in marks if mark.author is not None]
        sides = {held_out(key) for key in authors or [name]}
        if len(sides) == 1:
            letters.append(Letter(folder / name, tuple(mark.box for mark in marks), sides.pop()))
    return letters
