import hashlib
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from uuid import UUID

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import JSONField, Value

from graphs.models import Block, Team
from lineage_core.audit import audit, audit_verify
from lineage_core.errors import BacktrailError
from lineage_core.models import AuditEntry, Token, Work
from lineage_site.backups import archive
from lineage_site.backups.services import backup_make, backup_restore
from lineage_site.database import ensure_migrated
from tests.promises.stored import Fixture

pytestmark = pytest.mark.django_db(transaction=True)

MOMENT = datetime(2026, 3, 2, 6, 10, 0, 123, UTC)
# What `archive._as_text` and `tables._reader` are known to carry between the two databases.
CARRIED = {
    *("Auto", "BigAuto", "Integer", "BigInteger", "SmallInteger", "Float", "Boolean"),
    *("PositiveInteger", "PositiveBigInteger", "PositiveSmallInteger", "ForeignKey", "OneToOne"),
    *("Char", "Text", "JSON", "Binary", "UUID", "Date", "DateTime"),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def flush():
    call_command("flush", interactive=False, verbosity=0)


def restore(file):
    return backup_restore(path=file, actor="tests")


def rows(file, table):
    with archive.reading(file) as reader:
        columns = reader.manifest["tables"][table]["columns"]
        return [dict(zip(columns, row, strict=True)) for row in reader.rows(table)]


def altered(file, change=lambda manifest: None, replace=(b"", b"")):
    """A copy of the fixture's backup."""
    with zipfile.ZipFile(Fixture.current().backup) as old, zipfile.ZipFile(file, "w") as new:
        manifest = json.loads(old.read("backup.json"))
        for name, table in manifest["tables"].items():
            new.writestr(f"{name}.jsonl", content := old.read(f"{name}.jsonl").replace(*replace))
            table["sha256"] = hashlib.sha256(content).hexdigest()
        change(manifest)
        new.writestr("backup.json", json.dumps(manifest))
    return file


def test_awkward_values_come_back_as_they_were(file, signed_in, capsys):
    signed_in()
    text = 'a\tb\r\n\\N \\. %s "é" 🙈 \u2028'
    first, second = (Team.objects.create(name=name, contacts=text) for name in "ab")
    Team.objects.filter(pk=first.pk).update(fallback=second)
    Team.objects.filter(pk=second.pk).update(fallback=first)
    last_id = Team.objects.create(name="gone").pk
    Team.objects.filter(pk=last_id).delete()
    Block.objects.create(digest=UUID(int=13), data=bytes(range(256)))
    Token.objects.create(name="t", role="admin", digest=UUID(int=13))
    Token.objects.update(created_at=MOMENT)
    Work.objects.create(task="sql null", error=None, fraction=0.1 + 0.2)
    Work.objects.create(task="json null", error=Value(None, JSONField()))
    audit(actor=text, action="x", subject="", zz=1.0, b=[1e-7, 2**70, "1e+16"], aaa=None)

    def everything():
        found = [[*model.objects.order_by("pk").values()] for model in (Team, Block, Token, Work)]
        return [*found, Work.objects.get(error__isnull=True).task]

    before = everything()
    call_command("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert "The last backup was made" in signed_in().get("/storage").text
    with archive.reading(file) as reader:
        left_out = set(connection.introspection.table_names()) - set(reader.manifest["tables"])
    assert left_out == {"django_migrations", "django_session"}
    flush()
    call_command("restore", file)
    assert "A worker will resume 2 tasks" in capsys.readouterr().out
    assert everything() == before
    assert Team.objects.create(name="new").pk == last_id + 1
    assert (audit_verify().action, audit_verify().incident) == ("backup.restore", None)
    assert "No backup has been made" in signed_in().get("/storage").text

    with pytest.raises(BacktrailError, match=r"This database is in use: it has rows in .*graphs_"):
        restore(file)
    with pytest.raises(BacktrailError, match="exists already"):
        backup_make(path=file, actor="tests")


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(file):
    def write():
        team = Team.objects.create(name=f"team {Team.objects.count()}")
        audit(actor="tests", action="team.add", subject=team)
        connection.close()

    def meanwhile(step, fraction):
        assert not file.exists()
        if step.endswith(("graphs_team", "auditentry")):
            elsewhere.submit(write).result(timeout=20)

    write()
    with ThreadPoolExecutor(1) as elsewhere:
        backup_make(path=file, actor="tests", progress=meanwhile)
    assert Team.objects.count() == 3
    assert len(rows(file, "graphs_team")) == len(rows(file, "lineage_core_auditentry")) == 1


def test_a_backup_that_fails_among_its_rows_leaves_nothing(file, monkeypatch):
    def full(value):
        raise OSError(28, "No space left on device")

    Block.objects.bulk_create(Block(digest=UUID(int=n), data=b"x") for n in (1, 2))
    monkeypatch.setattr(archive, "_as_text", full)
    with pytest.raises(BacktrailError, match=r"Cannot write .*: No space left on device"):
        backup_make(path=file, actor="tests")
    assert [*file.parent.iterdir(), *AuditEntry.objects.all()] == []


@pytest.mark.postgres
def test_an_earlier_backup_is_migrated_and_a_later_database_refused(file, settings):
    Team.objects.create(name="ingestion")
    backup_make(path=file, actor="tests")
    flush()
    settings.MIGRATION_MODULES = later = {"lineage_site": "tests.backups.later"}
    try:
        ensure_migrated()
        restore(file)
        with connection.cursor() as cursor:
            cursor.execute("SELECT motto FROM graphs_team")
            assert cursor.fetchall() == [("ingestion",)]
        settings.MIGRATION_MODULES = {}
        with pytest.raises(SystemExit, match=r"later release .* \(lineage_site.motto\)"):
            call_command("audit")
    finally:
        settings.MIGRATION_MODULES = later
        call_command("migrate", "lineage_site", "zero", verbosity=0, skip_checks=True)
    assert not MigrationRecorder(connection).migration_qs.filter(app="lineage_site").exists()


def test_a_restore_that_fails_late_leaves_nothing(file):
    altered(file, lambda manifest: manifest["tables"]["triage_webhookcall"].update(rows=9))
    with pytest.raises(BacktrailError, match="rows of triage_webhookcall do not add up"):
        restore(file)
    assert not Team.objects.exists()


def test_what_the_two_databases_read_differently(file):
    """PostgreSQL refuses a NUL, and its jsonb would make an integer of a big float."""
    with_nul = altered(file, replace=(b',"#analytics"', b',"#ana\\u0000lytics"'))
    if connection.vendor == "postgresql":
        with pytest.raises(BacktrailError, match=r"refuses a row of graphs_team: .*NUL"):
            restore(with_nul)
        restore(altered(file, replace=(b'\\"role\\": \\"admin\\"', b'\\"2e+16\\": -1.5e+16')))
        assert '"2e+16": -1.5e+16' in json.dumps(AuditEntry.objects.first().details)
    else:
        restore(with_nul)
        assert Team.objects.filter(contacts="#ana\0lytics").exists()


@pytest.mark.analysis
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda m: m.update(format=2, release="9.0"), "a later release of Backtrail, 9.0"),
        (lambda m: m["migrations"].append("graphs.9999_x"), "a later release"),
        (lambda m: m["tables"].pop("triage_pause"), "see triage_pause.actor"),
        (lambda m: m.pop("migrations"), "is damaged"),
        (lambda m: m["tables"]["graphs_team"].update(sha256="0"), "is damaged"),
    ],
)
def test_a_backup_that_cannot_be_trusted_is_refused(file, change, said):
    with pytest.raises(BacktrailError, match=said):
        restore(altered(file, change))


@pytest.mark.analysis
def test_a_cut_or_damaged_file_is_refused(file):
    whole = Fixture.current().backup.read_bytes()
    cuts = range(0, len(whole), len(whole) // 10)
    for content in [
        *(whole[:n] for n in cuts),
        *(whole[:n] + b"?" * 999 + whole[n + 999 :] for n in cuts[:-1]),
    ]:
        file.write_bytes(content)
        with pytest.raises(BacktrailError, match="is damaged, cut short"):
            restore(file)
    with pytest.raises(BacktrailError, match=r"Cannot read .*: No such file"):
        restore(file.with_name("none"))


@pytest.mark.analysis
def test_every_kind_of_field_is_one_that_a_backup_carries():
    fields = (field for model in apps.get_models() for field in model._meta.concrete_fields)
    assert {field.get_internal_type().removesuffix("Field") for field in fields} <= CARRIED
