from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from django.db import DatabaseError, DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, Conflict, NotFound
from lineage_core.progress import Progress, unwatched
from lineage_core.wording import some
from lineage_site import database
from lineage_site.backups import archive
from lineage_site.backups.archive import Manifest
from lineage_site.backups.tables import Table, all_or_nothing, defer_references, snapshot
from lineage_site.database import MigrationName

_LEFT_OUT = {"django_session"}  # A restore must not sign in again someone who has signed out.
_FILLED_BY_MIGRATING = {"auth_permission", "django_content_type"}


def backup_make(*, path: Path, actor: str, progress: Progress = unwatched) -> Manifest:
    """Of the database as it is, which may be an earlier release's."""
    with archive.writing(path) as writer, snapshot():
        made_at, loader = timezone.now(), MigrationLoader(connection)
        if not (migrations := database.applied_migrations(loader)):
            raise NotFound(
                "There is no database to back up. Check BACKTRAIL_HOME and DATABASE_URL."
            )
        tables = [table for table in _tables(loader, migrations) if table.name not in _LEFT_OUT]
        manifest = Manifest(
            format=archive.FORMAT,
            release=version("backtrail"),
            made_at=made_at.isoformat(),
            migrations=[".".join(name) for name in migrations],
            tables={},
        )
        for done, table in enumerate(tables):
            progress(f"Copying {table.name}", done / len(tables))
            with closing(table.rows()) as rows:
                contents = writer.add(table.name, [*table.fields], rows, table.last_id())
            manifest["tables"][table.name] = contents
        writer.finish(manifest)
    audit(actor=actor, action="backup.make", subject=path.name, rows=rows_in(manifest))
    return manifest


def backup_restore(*, path: Path, actor: str, progress: Progress = unwatched) -> Manifest:
    """Into the tables that the backup was made from, which are then migrated as in an upgrade."""
    with archive.reading(path) as reader, database.alone(), all_or_nothing():
        manifest = reader.manifest
        tables = [table for table in _make_room(manifest) if table.name not in _LEFT_OUT]
        _refuse_other_tables(manifest, tables)
        defer_references()
        for done, table in enumerate(tables):
            progress(f"Restoring {table.name}", done / len(tables))
            _fill(table, reader)
        audit(actor=actor, action="backup.restore", subject=path.name, made_at=manifest["made_at"])
    database.ensure_migrated()
    return manifest


def rows_in(manifest: Manifest) -> int:
    return sum(contents["rows"] for contents in manifest["tables"].values())


def _tables(loader: MigrationLoader, migrations: list[MigrationName]) -> list[Table]:
    return Table.all_in(loader.project_state(migrations))


def _make_room(manifest: Manifest) -> list[Table]:
    """Leaves empty tables, at the backup's migrations."""
    executor = MigrationExecutor(connection)
    wanted = sorted(name.partition(".")[::2] for name in manifest["migrations"])
    if database.unknown_migrations(executor.loader, wanted):
        raise archive.from_a_later_release(manifest)
    applied = database.applied_migrations(executor.loader)
    present = _tables(executor.loader, applied)
    _refuse_any_rows(present)
    if applied == wanted:
        return present
    for table in present:
        table.drop()
    if applied:
        executor.recorder.flush()
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    steps = [(step, back) for step, back in plan if (step.app_label, step.name) in wanted]
    return Table.all_in(executor.migrate(None, steps))


def _refuse_any_rows(tables: list[Table]) -> None:
    for table in tables:
        table.lock()
    if used := [t.name for t in tables if t.name not in _FILLED_BY_MIGRATING and t.count()]:
        raise Conflict(
            f"This database is in use: it has rows in {some(used)}. Restore into a new "
            "BACKTRAIL_HOME or a new PostgreSQL database, before a server or worker starts on it."
        )


def _refuse_other_tables(manifest: Manifest, tables: list[Table]) -> None:
    ours = {(table.name, column) for table in tables for column in table.fields}
    its = {(name, c) for name, contents in manifest["tables"].items() for c in contents["columns"]}
    if differing := sorted(map(".".join, ours ^ its)):
        raise Conflict(
            f"This backup's tables are not those that its migrations make: see {some(differing)}. "
            "Restore it with the code that made it."
        )


def _fill(table: Table, reader: archive.Reader) -> None:
    contents = reader.manifest["tables"][table.name]
    table.empty()
    try:
        table.fill(contents["columns"], reader.rows(table.name), contents["last_id"])
    except (DataError, IntegrityError) as error:
        raise BacktrailError(
            f"This database refuses a row of {table.name}: {_cause(error)}. Nothing was restored. "
            "Correct that row where the backup was made, and make another."
        ) from None
    if table.count() != contents["rows"]:
        raise BacktrailError(f"This backup is damaged: its rows of {table.name} do not add up.")
    table.analyze()


def _cause(error: DatabaseError) -> str:
    return str(error).splitlines()[0]
