"""The time of day labels a record. Its order comes from a counter, and its age from the time since boot."""

import time
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

# How long a machine was off cannot be known, so a row from an earlier boot counts as made when this one began.
AGE_S = "(:at_s - CASE boot WHEN :boot THEN at_s ELSE 0 END)"


def uptime() -> dict[str, object]:
    """This moment, as the SQL parameters of AGE_S."""
    return {"boot": _boot_id(), "at_s": time.clock_gettime(time.CLOCK_BOOTTIME)}


def timestamp(days_ago: int = 0) -> str:
    """RFC 3339 in UTC, of a fixed length so that it sorts as text."""
    return (datetime.now(UTC) - timedelta(days_ago)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
