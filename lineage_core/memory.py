"""Refuses what would not fit in memory. polars aborts a process that runs out, gate and all."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from lineage_core.errors import TooLarge
from lineage_core.limits import GB, MB

if sys.platform == "linux":
    import resource

AT_REST = 500 * MB
_RESERVED = 2 * GB  # Address space that libraries and threads map, and never fill.
_ALWAYS_TRIED = 64 * MB
_CGROUPS = Path("/sys/fs/cgroup")


def require(what: str, size: int) -> None:
    if size > _ALWAYS_TRIED and AT_REST + size > allowed():
        raise TooLarge(
            f"{what}: reading it takes about {(AT_REST + size) // MB:,} MB of memory, and this "
            f"process may use {allowed() // MB:,} MB. Give it more, or split the file.",
            file=what,
        )


@cache
def allowed() -> int:
    """The least of the machine's memory, the container's and the process's own limits."""
    return min(_caps(), default=sys.maxsize)


def confine(size: int) -> None:
    """From now on this process fails where it would take so much more than it does at rest."""
    if sys.platform == "linux":
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (min(AT_REST + size, allowed()), hard))


def _caps() -> Iterator[int]:
    if sys.platform == "linux":
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        for kind, unused in ((resource.RLIMIT_DATA, 0), (resource.RLIMIT_AS, _RESERVED)):
            if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield max(soft - unused, min(soft, AT_REST))
        for file in _cgroup_files():
            with suppress(OSError, ValueError):  # With no limit, it says "max".
                yield int(file.read_text())


def _cgroup_files() -> Iterator[Path]:
    """Of its own group and each above, in either version of cgroups."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
            own = Path(path.lstrip("/"))
            if name:
                yield from (_CGROUPS / controller / group / name for group in (own, *own.parents))
