"""Enrolled signers and their specimens, sealed. A specimen is a cleaned signature as a PNG file."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from station.errors import StationError
from station.store.audit import AuditLog, Entry, Origin
from station.store.database import Database
from station.store.faults import StoreFault
from station.store.keys import Keys
from station.store.subjects import Subject, Subjects

JOURNAL_WAIT_S = 3  # for readers to finish; no verdict can be written meanwhile


class Signers:
    def __init__(self, database: Database, keys: Keys, subjects: Subjects, audit: AuditLog) -> None:
        self._database, self._keys, self._subjects, self._audit = database, keys, subjects, audit

    def find(self, signer: str) -> Subject:
        subject = self._subjects.find(signer)
        if not subject or not subject.specimens:
            raise _not_enrolled(signer)
        return subject

    def specimens(self, subject: Subject) -> list[bytes]:
        sealed = self._database.value("SELECT sealed FROM specimens WHERE alias = ?", (subject.alias,))
        return msgspec.msgpack.decode(self._keys.unseal(sealed, subject.context), type=list[bytes])

    def check_key(self) -> None:
        """That the key opens what is stored. A few signers are tried, so that one damaged row does not stop all."""
        self._keys.seal(b"", b"")
        fault = None
        for subject in list(islice(self._subjects.enrolled(), 3)):
            try:
                self.specimens(subject)
                return
            except StoreFault as error:
                fault = error
        if fault:
            raise fault

    def put(
        self, signer: str, specimens: Sequence[bytes], detail: Mapping[str, Any], origin: Origin | None = None
    ) -> Entry:
        """Make these the signer's specimens, and audit it with `detail`."""
        digests = [hashlib.sha256(specimen).hexdigest() for specimen in specimens]
        with self._database.transaction():
            entry = self._audit.append(
                "enrol", {**detail, "signer": signer, "specimens": len(specimens), "specimen_sha256": digests}, origin
            )
            subject = self._subjects.obtain(signer)
            sealed = self._keys.seal(msgspec.msgpack.encode(specimens), subject.context)
            self._database.rows("REPLACE INTO specimens VALUES (?, ?)", (subject.alias, sealed))
            self._database.rows(
                "UPDATE subjects SET specimens = ?, enrolled = ?, revision = ? WHERE signer = ?",
                (len(specimens), entry.row.time, entry.row.hash, signer),
            )
            return entry

    def erase(self, signer: str, operator: str | None, origin: Origin | None = None) -> Entry:
        """Remove the signer's id and images. Their audit rows stay, under an alias that now leads nowhere."""
        entry = None
        with self._database.transaction():
            if subject := self._subjects.find(signer):
                detail = {"signer": signer, "specimens": subject.specimens, "operator": operator}
                entry = self._audit.append("erase", detail, origin)
                for table in ("specimens", "probes", "failures"):
                    self._database.rows(f"DELETE FROM {table} WHERE alias = ?", (subject.alias,))
                self._database.rows("DELETE FROM attachments")  # any of them might show this signer's hand
                self._subjects.forget(signer)
        self.finish_erasure()  # also for an unknown signer, whose erasure may have stopped just here before
        if entry is None:
            raise _not_enrolled(signer)
        return entry

    def finish_erasure(self) -> None:
        if not self._database.empty_journal(JOURNAL_WAIT_S):
            raise StationError(
                "erase_incomplete",
                "The signer is erased, but a backup or export is holding the journal, which still has a copy. "
                "Erase again when that has finished.",
            )


def _not_enrolled(signer: str) -> StationError:
    return StationError("not_enrolled", f"Signer {signer!r} is not enrolled at this station. Check the id, or enrol.")
