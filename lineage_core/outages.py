"""Tells a failure of the database or the disk from a fault of our own."""

import errno
import logging
import shutil
import sqlite3
import tempfile
import time
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection

from lineage_core import limits
from lineage_core.errors import DiskFull, Outage
from lineage_core.models import Work

logger = logging.getLogger(__name__)

_DOWN = "Backtrail's database does not answer."
_BUSY = "Backtrail's database is too busy to answer."
_DATABASE_FULL = "The disk of Backtrail's database is full."
_SERVER_FULL = "The disk that Backtrail keeps its files on is full."
_TEMPORARY_FULL = "The disk of Backtrail's temporary folder is full."

_LEAST_ROOM = limits.MB
_FULL_FOR_SECONDS = 10

# Only a write finds out that PostgreSQL's disk is full, so the last such refusal is remembered.
_full_until = 0.0


def outage_in(error: BaseException | None) -> Outage | None:
    """None for an error that waiting would not cure."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _full_disk() or DiskFull(_SERVER_FULL)
    if isinstance(error, InterfaceError):
        return Outage(_DOWN)
    if not isinstance(error, OperationalError):
        return None
    if isinstance(error.__cause__, sqlite3.Error):
        return _of_sqlite(getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF)
    return _of_postgres(getattr(error.__cause__, "sqlstate", None) or "")


def outage_noted(error: BaseException | None) -> Outage | None:
    """The same, for one that a request met: it goes to the log and to `outage_now`."""
    global _full_until
    if outage := outage_in(error):
        logger.error("%s %s", outage.message, first_line(error))
        if outage.message == _DATABASE_FULL:
            _full_until = time.monotonic() + _FULL_FOR_SECONDS
    return outage


def outage_now() -> Outage | None:
    try:
        Work.objects.exists()
    except (DatabaseError, InterfaceError) as error:
        return outage_in(error) or Outage(_DOWN)
    return DiskFull(_DATABASE_FULL) if time.monotonic() < _full_until else _full_disk()


def first_line(error: BaseException | None) -> str:
    return str(error).strip().partition("\n")[0]


def _of_sqlite(code: int) -> Outage | None:
    match code:
        case sqlite3.SQLITE_FULL:
            return _full_disk() or DiskFull(_DATABASE_FULL)
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN:  # As when its index cannot grow.
            return _full_disk() or Outage(_DOWN)
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return Outage(_BUSY)
    return None


def _of_postgres(state: str) -> Outage | None:
    if state == "53100":
        return DiskFull(_DATABASE_FULL)
    if state.startswith(("40", "53", "55P03")):  # A deadlock; out of resources; a lock not had.
        return Outage(_BUSY)
    if not state or state.startswith(("08", "28", "57", "58")):  # No connection, or it was ended.
        return Outage(_DOWN)
    return None


def _full_disk() -> DiskFull | None:
    if connection.vendor == "sqlite" and _is_full(settings.HOME):
        return DiskFull(_DATABASE_FULL)
    return DiskFull(_TEMPORARY_FULL) if _is_full(Path(tempfile.gettempdir())) else None


def _is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _LEAST_ROOM
