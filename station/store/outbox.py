"""Events that the broker has not yet accepted. The audit log puts them here."""

import json
from collections.abc import Iterable

from station.store.audit import AuditLog, Entry
from station.store.database import Database


class Outbox:
    def __init__(self, database: Database, audit: AuditLog) -> None:
        self._database, self._audit = database, audit

    def oldest(self, limit: int, besides: Iterable[int] = ()) -> list[Entry]:
        waiting = "number IN outbox AND number NOT IN (SELECT value FROM json_each(?)) ORDER BY number LIMIT ?"
        return list(self._audit.entries(waiting, json.dumps(list(besides)), limit))

    def remove(self, numbers: Iterable[int]) -> None:
        # Not synced: if a power cut undoes this, an event is only delivered twice.
        with self._database.transaction(synced=False):
            for number in numbers:
                self._database.rows("DELETE FROM outbox WHERE number = ?", (number,))

    def depth(self) -> int:
        return int(self._database.value("SELECT count(*) FROM outbox"))
