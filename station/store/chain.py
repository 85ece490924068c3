"""The audit log's rows and the hashes that link them."""

import hashlib
from typing import NamedTuple

import msgspec

COLUMNS = "number, time, kind, request, digest, sequence, detail, hash"
GENESIS = "0" * 64


class Row(NamedTuple):
    number: int
    time: str
    kind: str
    request: str | None
    digest: str | None
    sequence: int | None
    detail: str
    hash: str

    def hash_after(self, previous_hash: str) -> str:
        return hashlib.sha256(msgspec.json.encode((previous_hash, *self[:-1]))).hexdigest()


class Head(msgspec.Struct, frozen=True):
    """The log's two ends. It is signed, so the chain cannot be cut short or rehashed without the station's key."""

    last_row: int = 0
    last_hash: str = GENESIS
    pruned_rows: int = 0  # removed from the start, by retention
    pruned_hash: str = GENESIS
    sequences: dict[str, int] = {}  # the last one given, for each kind of event
