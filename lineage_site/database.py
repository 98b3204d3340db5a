"""Sets up or migrates the database, once, however many processes start together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from lineage_core.errors import Conflict
from lineage_core.wording import some

MigrationName = tuple[str, str]

_ADVISORY_LOCK = int.from_bytes(b"backtrl")


def ensure_migrated() -> None:
    with alone():
        executor = MigrationExecutor(connection)
        applied_migrations(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def applied_migrations(loader: MigrationLoader) -> list[MigrationName]:
    """Refuses a later release's database, which this one would misread and then spoil."""
    if unknown := unknown_migrations(loader, loader.applied_migrations):
        raise Conflict(
            f"A later release of Backtrail has migrated this database ({unknown}). Install that "
            "release again, or restore a backup from before the upgrade into an empty database."
        )
    return sorted(loader.applied_migrations)


def unknown_migrations(loader: MigrationLoader, names: Iterable[MigrationName]) -> str:
    return some(sorted(".".join(name) for name in names if name not in loader.disk_migrations))


@contextmanager
def alone() -> Iterator[None]:
    """Processes that start meanwhile wait."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
    else:
        with (settings.HOME / "migrate.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
