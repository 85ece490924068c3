"""Recent failed attempts on each signer, so that a forger cannot try until one passes."""

from station.config.policy import Attempts
from station.store.clock import AGE_S, uptime
from station.store.database import Database

_ALIAS = "(SELECT alias FROM subjects WHERE signer = :signer)"


class FailedAttempts:
    def __init__(self, database: Database, limit: Attempts) -> None:
        self._database, self._limit = database, limit

    def exhausted(self, signer: str) -> bool:
        """Whether the failure that is the limit's number back from the latest is still within the period."""
        age_s = self._database.value(
            f"SELECT {AGE_S} FROM failures WHERE alias = {_ALIAS} ORDER BY rowid DESC LIMIT 1 OFFSET :back",
            {"signer": signer, "back": self._limit.failures - 1, **uptime()},
        )
        return age_s is not None and age_s < self._limit.period_s

    def add(self, signer: str) -> None:
        self._database.rows(f"INSERT INTO failures VALUES ({_ALIAS}, :boot, :at_s)", {"signer": signer, **uptime()})

    def clear(self, signer: str) -> None:
        self._database.rows(f"DELETE FROM failures WHERE alias = {_ALIAS}", {"signer": signer})

    def expire(self) -> None:
        self._database.rows(
            f"DELETE FROM failures WHERE {AGE_S} >= :period_s", {"period_s": self._limit.period_s, **uptime()}
        )
