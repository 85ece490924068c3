"""Failures of the store itself, as opposed to a request that it refuses."""

import errno
import sqlite3
from pathlib import Path

from station.errors import StationError


class StoreFault(StationError):
    """The station cannot keep its records, so it gives no verdict and shows a fault."""


def damaged(cause: object) -> StoreFault:
    return StoreFault(
        "store_damaged", f"The store is damaged: {cause}. Run `sigstation restore` with the latest backup."
    )


def fault_of(error: sqlite3.Error | OSError, path: Path) -> StoreFault:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the primary code is the low byte
    if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return StoreFault("disk_full", f"The disk that holds {path} is full. Free some space, then try again.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return StoreFault("store_busy", f"Another program is holding {path}. Try again when it has finished.")
    if code == sqlite3.SQLITE_IOERR:
        return StoreFault("disk_error", f"The disk failed under {path} ({error}). Check its free space and health.")
    if isinstance(error, OSError) or code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StoreFault(
            "store_inaccessible", f"{path} cannot be used ({error}). Check the path, and run as the station's user."
        )
    return damaged(f"{path}: {error}")
