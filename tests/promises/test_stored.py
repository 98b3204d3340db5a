"""Data that a release stored opens, whole, in every later one."""

import pytest
from django.conf import settings

from graphs.analysis.ids import as_ids
from graphs.models import Edge, Import, RowSet
from graphs.rows.store import StoredRecord
from lineage_core.audit import audit_verify
from lineage_core.models import Work
from lineage_core.work import run_here, working_here
from lineage_site.backups import archive
from tests.promises import answers, story
from tests.promises.stored import Fixture
from tests.support.incidents import Case, is_open
from tests.support.receivers import receiver
from triage.models import Destination, Incident, Trace, Webhook

EMPTY = {
    "auth_group": "Backtrail has roles instead",
    "auth_group_permissions": "Backtrail has roles instead",
    "graphs_measuredusage": "A cache, of large records only",
    "triage_outlinecopy": "A cache, of large incidents only",
    "lineage_core_user_groups": "Backtrail has roles instead",
    "lineage_core_user_user_permissions": "Backtrail has roles instead",
    "lineage_core_signinattempt": "A row matters for some minutes",
    "lineage_core_worker": "A row lasts only while its worker lives",
}
pytestmark = pytest.mark.django_db(transaction=True)
each_fixture = pytest.mark.parametrize("fixture", Fixture.all(), ids=str)


@each_fixture
@pytest.mark.analysis
@pytest.mark.skipif(settings.ON_POSTGRES, reason="It is a SQLite file")
def test_a_stored_database_opens(fixture, tmp_path):
    with fixture.in_place_of_the_database(tmp_path):
        _is_whole(fixture)


@each_fixture
@pytest.mark.postgres
def test_a_stored_backup_is_restored(fixture):
    fixture.restore()
    _is_whole(fixture)


@pytest.mark.analysis
def test_the_fixture_of_this_version_has_a_row_in_every_table():
    fixture = Fixture.current()
    assert fixture in Fixture.all(), fixture.advice
    with archive.reading(fixture.backup) as reader:
        empty = {name for name, table in reader.manifest["tables"].items() if not table["rows"]}
    assert empty <= set(EMPTY), "Add a row in story.py, or a reason above; then `make promises`."


@pytest.mark.analysis
@pytest.mark.parametrize(
    ("new", "said"),
    [
        ({"rows": [{"n": 1, "more": 2}], "next": None}, []),
        ({"rows": [{"n": 2}]}, [" > rows[0] > n was 1 and is 2"]),
        ({"rows": [{"n": True}]}, [" > rows[0] > n was 1 and is True"]),
        ({"rows": [{}]}, [" > rows[0] > n is gone"]),
        ({"rows": []}, [" > rows was [{'n': 1}] and is []"]),
    ],
)
def test_an_answer_may_only_gain_fields(new, said):
    assert list(answers.lost({"rows": [{"n": 1}]}, new)) == said


def _is_whole(fixture):
    _gives_its_answers(fixture)
    _rows_and_links_decode()
    with answers.back_then(answers.ASKED_AT, ticking=True) as estate:
        _traces_asked_afresh_agree(estate)
        _waiting_work_is_finished()
        _takes_new_writes(estate)
    assert audit_verify()


def _gives_its_answers(fixture):
    stored = fixture.answers
    given = answers.ask(stored)
    found = answers.differences(stored, given)
    assert not found, "\n".join([*found[:20], fixture.advice])
    if not fixture.surface.exists():  # A later release may add to a report.
        reports = [route for route in stored if "/report" in route]
        assert reports
        assert [given[r] for r in reports] == [stored[r] for r in reports], fixture.advice


def _rows_and_links_decode():
    record, rows, links = StoredRecord(), {}, {}
    for row_set in RowSet.objects.all():
        stage = record.stage(row_set.version_id)
        table = record.table(stage)
        everything = as_ids(range(table.key_count))
        rows[row_set.version_id] = table.everything().height
        links |= {edge.id: len(record.links_from(edge, everything)[0]) for edge in stage.edges}
    assert rows == dict(RowSet.objects.values_list("version", "row_count"))
    assert links == dict(Edge.objects.filter(link_count__gt=0).values_list("pk", "link_count"))
    assert links


def _traces_asked_afresh_agree(estate):
    for question in story.TRACES:
        stored = Trace.objects.filter(against=question["against"], asked_by="token fixture").get()
        fresh = estate.call("POST", "traces", question, 202)["id"]
        old, new = (_found(estate.get(f"traces/{pk}")) for pk in (stored.pk, fresh))
        assert fresh != str(stored.pk)
        assert old == new
        assert old["findings"]


def _found(trace):
    findings = [(each["stage"], each["kind"], each["keys"]) for each in trace["findings"]]
    return {"findings": findings} | {
        name: trace[name] for name in ("loss_stage", "gaps", "summary")
    }


def _waiting_work_is_finished():
    with receiver() as ours, working_here():
        Webhook.objects.update(url=f"http://{ours.host}/hook")
        Destination.objects.update(url=f"json://{ours.host}/team")
        for work in Work.objects.pending().order_by("pk"):
            run_here(work)
    assert sorted(each.path for each in ours.received) == ["/hook", "/team"]
    assert not Import.objects.filter(run=None).exists()
    assert set(Work.objects.values_list("status", flat=True)) == {Work.Status.DONE}
    Webhook.objects.all().delete()


def _takes_new_writes(estate):
    known = Incident.objects.count()
    case = Case(estate, "rates@load1")
    assert (case.id, "Prices@price1" in case.suspects) == (known + 1, True)
    assert is_open(estate, "report_eu")
    case.post("pause", notify=False)
    assert not is_open(estate, "report_eu")
