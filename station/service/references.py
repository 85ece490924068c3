"""Signers' specimens, prepared for comparison and remembered in memory for their next visit."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Sequence

from station.errors import StationError, UnreadableImage, UnusableImage
from station.imaging.form import Form
from station.imaging.read import read_image
from station.imaging.signature import Signature
from station.service.requests import Party
from station.store.signers import Signers
from station.verifier import Reference, Verifier

# A reference's memory goes with its specimens' pixels, at four or five bytes each: about 10 MB for these.
MAX_CACHED_PIXELS = 2_000_000


def specimen_from(
    verifier: Verifier,
    file: bytes,
    label: str,
    form: Form | None = None,
    zone: str | None = None,
    dpi: float | None = None,
) -> Signature:
    """An unusable specimen is an error, not a recapture: scanning the probe again would not help."""
    try:
        return verifier.extract(read_image(file, dpi), form, zone)
    except UnusableImage as error:
        raise StationError("unusable_specimen", f"{label} holds no usable signature. {error.message}") from error
    except UnreadableImage as error:
        raise UnreadableImage(error.code, f"{label}: {error.message}") from error


class References:
    def __init__(self, verifier: Verifier, signers: Signers) -> None:
        self._verifier, self._signers = verifier, signers
        self._cache: OrderedDict[object, Reference] = OrderedDict()
        self._pixels = 0

    def check_enrolled(self, party: Party) -> None:
        if party.references is None and party.signer:
            self._signers.find(party.signer)

    def of(self, party: Party) -> Reference:
        if files := party.references:
            return self._cached(tuple(hashlib.sha256(file).digest() for file in files), lambda: self._read(files))
        # The store is asked every time, so an erasure or enrolment by another process counts at once.
        subject = self._signers.find(party.signer or "")
        return self._cached(
            subject.revision, lambda: [Signature.from_png(png) for png in self._signers.specimens(subject)]
        )

    def forget(self) -> None:
        self._cache.clear()
        self._pixels = 0

    def _read(self, files: Sequence[bytes]) -> list[Signature]:
        return [specimen_from(self._verifier, file, f"references[{index}]") for index, file in enumerate(files)]

    def _cached(self, key: object, specimens: Callable[[], list[Signature]]) -> Reference:
        if key not in self._cache:
            self._cache[key] = self._verifier.enrol(specimens())
            self._pixels += _pixels(self._cache[key])
        self._cache.move_to_end(key)
        while self._pixels > MAX_CACHED_PIXELS and len(self._cache) > 1:
            self._pixels -= _pixels(self._cache.popitem(last=False)[1])
        return self._cache[key]


def _pixels(reference: Reference) -> int:
    return sum(specimen.grey.size for specimen in reference.specimens)
