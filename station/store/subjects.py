"""Who the store knows of. Every other table names a signer by a salted alias, so that erasing one row forgets them
without breaking the audit log's chain."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from station.store.database import Database

_COLUMNS = "signer, alias, salt, specimens, enrolled, revision"


class Subject(NamedTuple):
    signer: str
    alias: str
    salt: bytes
    specimens: int  # 0 for one who is only named in the audit log
    enrolled: str | None
    revision: str | None

    @property
    def context(self) -> bytes:
        """What this signer's images are sealed with. Once the salt is gone, no stray piece of them can be opened."""
        return self.salt + self.signer.encode()


def alias_of(signer: str, salt: bytes) -> str:
    return hashlib.sha256(salt + signer.encode()).hexdigest()[:24]


def renamed(detail: Mapping[str, Any], rename: Callable[[str], str | None]) -> dict[str, Any]:
    """An audit row's detail with each of its signers under another name."""
    result = dict(detail)
    if result.get("signer") is not None:
        result["signer"] = rename(result["signer"])
    if result.get("signers"):
        result["signers"] = [renamed(part, rename) for part in result["signers"]]
    return result


def signers_in(detail: Mapping[str, Any]) -> list[str]:
    return [part["signer"] for part in (detail, *(detail.get("signers") or ())) if part.get("signer") is not None]


class Subjects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, signer: str) -> Subject | None:
        rows = self._database.rows(f"SELECT {_COLUMNS} FROM subjects WHERE signer = ?", (signer,))
        return Subject(*rows[0]) if rows else None

    def obtain(self, signer: str) -> Subject:
        if subject := self.find(signer):
            return subject
        salt = os.urandom(16)
        subject = Subject(signer, alias_of(signer, salt), salt, 0, None, None)
        self._database.rows("INSERT INTO subjects (signer, alias, salt) VALUES (?, ?, ?)", subject[:3])
        return subject

    def mention(self, signer: str, audit_row: int) -> str:
        """The signer's alias, which is then kept for as long as that row of the audit log."""
        alias = self.obtain(signer).alias
        self._database.rows("UPDATE subjects SET last_row = ? WHERE signer = ?", (audit_row, signer))
        return alias

    def signer_of(self, alias: str) -> str | None:
        """None once erased."""
        signer: str | None = self._database.value("SELECT signer FROM subjects WHERE alias = ?", (alias,))
        return signer

    def every(self) -> Iterator[Subject]:
        return map(Subject._make, self._database.stream(f"SELECT {_COLUMNS} FROM subjects ORDER BY signer"))

    def enrolled(self) -> Iterator[Subject]:
        return (subject for subject in self.every() if subject.specimens)

    def forget(self, signer: str) -> None:
        # SQLite zeroes a deleted row, but not the copies that it left behind when it moved rows between pages.
        # Emptying the table zeroes every page.
        self._database.rows("CREATE TEMP TABLE others AS SELECT * FROM subjects WHERE signer != ?", (signer,))
        self._database.rows("DELETE FROM subjects")
        self._database.rows("INSERT INTO subjects SELECT * FROM others")
        self._database.rows("DROP TABLE others")

    def drop_unmentioned(self, first_audit_row: int) -> None:
        self._database.rows("DELETE FROM subjects WHERE specimens = 0 AND last_row < ?", (first_audit_row,))
