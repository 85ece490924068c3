"""`audit verify`: look for any row of the audit log that was edited, removed or added."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from station.store.attestation import is_attested
from station.store.chain import COLUMNS, Head, Row
from station.store.faults import StoreFault
from station.store.store import Store
from station.store.subjects import alias_of


class _Named(msgspec.Struct):
    """Just the aliases of a row's detail, which decodes ten times faster than the whole."""

    signer: str | None = None
    signers: list["_Named"] | None = None


def problems(store: Store, published: Iterable[Mapping[str, Any]] = ()) -> Iterator[str]:
    """`published` are events that a subscriber kept. Only they can show that the whole store was put back in time."""
    store.database.value("SELECT 1")  # a store that will not open is a fault, not a finding
    try:
        with store.database.snapshot():
            head = store.audit.head()
            yield from _chain_problems(store, head)
            yield from _published_problems(store, head, published)
            store.database.check_pages()
    except StoreFault as fault:
        yield fault.message


def _chain_problems(store: Store, head: Head) -> Iterator[str]:
    number, previous = head.pruned_rows, head.pruned_hash
    mentioned: dict[str, int] = {}  # alias: a row that names it, unless a later one erased it
    decoder = msgspec.json.Decoder(_Named)
    for row in map(Row._make, store.database.stream(f"SELECT {COLUMNS} FROM audit ORDER BY number")):
        if not head.pruned_rows < row.number <= head.last_row:
            yield f"Row {row.number} was added: the station did not sign it."
            continue
        if row.number != number + 1:
            yield _removed(number + 1, row.number - 1)
        elif row.hash != row.hash_after(previous):
            yield f"Row {row.number} was edited, or the hash of the row before it."
        else:
            mentioned |= dict.fromkeys(_aliases(decoder, row), row.number)
            if row.kind == "erase":
                for alias in _aliases(decoder, row):
                    del mentioned[alias]
        number, previous = row.number, row.hash
    if number < head.last_row:
        yield _removed(number + 1, head.last_row)
    elif previous != head.last_hash:
        yield "The log was rewritten: its last hash is not the one that the station signed."
    for subject in store.subjects.every():
        if subject.alias == alias_of(subject.signer, subject.salt):
            mentioned.pop(subject.alias, None)
    for row_number in sorted(mentioned.values()):
        yield f"The signer of row {row_number} was changed or removed, and no erasure is on record."


def _aliases(decoder: msgspec.json.Decoder[_Named], row: Row) -> list[str]:
    try:
        named = decoder.decode(row.detail)
    except ValueError:
        return []  # not the station's writing, so the chain will not end in the signed hash
    return [part.signer for part in (named, *(named.signers or ())) if part.signer]


def _removed(first: int, last: int) -> str:
    return f"Row {first} was removed." if first == last else f"Rows {first} to {last} were removed."


def _published_problems(store: Store, head: Head, published: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    keys = store.keys.public_keys()
    for event in published:
        # A replay after an erasure has a null attestation, and proves nothing either way.
        if event.get("station") != store.config.station.id or event.get("attestation", "") is None:
            continue
        if not is_attested(event, keys):
            yield f"The published event {event.get('id')!r} does not carry this station's signature."
        elif event["audit_row"] > head.pruned_rows:
            logged = store.database.value(
                "SELECT json_extract(detail, '$.attestation') FROM audit WHERE number = ?", (event["audit_row"],)
            )
            if logged != event["attestation"] or store.audit.hash_of(event["audit_row"] - 1) != event["chain_head"]:
                yield f"The published event {event['id']!r} is not in the log at row {event['audit_row']}."
