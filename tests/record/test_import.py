import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from django.apps import apps
from django.db import connection

from graphs.models import Block, Edge, LinkBlock, Run, Version
from graphs.signals import run_recorded
from lineage_core import limits
from lineage_core.errors import BacktrailError, Conflict, TooLarge
from lineage_core.models import AuditEntry
from tests.support.folders import one_to_one, source_and_total, stage, zipped

VALUES = {"a": 1, "b": 2.5}


def stored():
    return {
        model.__name__: count for model in apps.get_models() if (count := model.objects.count())
    }


def edit(folder, change):
    manifest = json.loads((folder / "run.json").read_text())
    change(manifest)
    (folder / "run.json").write_text(json.dumps(manifest))
    return folder


def at_run(**fields):
    return lambda folder: edit(folder, lambda manifest: manifest.update(fields))


def at_stage(index, **fields):
    return lambda folder: edit(folder, lambda manifest: manifest["stages"][index].update(fields))


def file(name, text):
    return lambda folder: (folder / name).write_text(text)


BROKEN = {
    "no manifest": (
        lambda folder: (folder / "run.json").unlink(),
        "run.json: the run folder has no",
    ),
    "not JSON": (file("run.json", '{\n"format": 1,\n}'), "run.json, line 3, column 1: this is not"),
    "a list": (file("run.json", "[]"), "it must hold one JSON object"),
    "deep JSON": (file("run.json", "[" * 100_000), "too deeply nested"),
    "a later format": (at_run(format=2), "format: This release reads format 1, not 2"),
    "an empty name": (at_run(pipeline=" "), "pipeline: This field may not be blank"),
    "NUL in a name": (at_run(run="a\0"), "run: Null characters are not allowed"),
    "no offset": (
        at_run(finished_at="2026-01-01T02:00:00"),
        "finished_at: '2026-01-01T02:00:00' needs",
    ),
    "no time": (at_run(finished_at="yesterday"), "'yesterday' is not a time"),
    "a backward interval": (
        at_run(interval={"start": "2026-01-02T00:00Z", "end": "2026-01-01T00:00Z"}),
        "interval: It ends before it starts",
    ),
    "no stages": (at_run(stages=[]), "stages: This list may not be empty"),
    "an unknown type": (
        at_stage(1, type="table"),
        "stages[1].type: 'table' is not one of: source,",
    ),
    "no key": (at_stage(0, key=[]), "stages[0].key: This list may not be empty"),
    "a tolerance that is no number": (at_stage(1, tolerance="NaN"), "stages[1].tolerance"),
    "an ignored value": (at_stage(1, ignore=["V"]), 'The "value" column must be compared'),
    "twin stages": (at_stage(1, name="src"), "two stages are named 'src'"),
    "twin outputs": (at_stage(1, dataset="p.src"), "two stages write p.src@r0"),
    "an unknown input": (at_stage(1, inputs=[{"stage": "x"}]), "reads 'x', which is not a stage"),
    "an input twice": (at_stage(1, inputs=[{"stage": "src"}] * 2), "lists the input src twice"),
    "half an input": (at_stage(1, inputs=[{"dataset": "x"}]), "stages[1].inputs[0]: Give either"),
    "an unknown version": (
        at_stage(1, inputs=[{"dataset": "x", "version": "1", "links": "1.0.csv"}]),
        "No rows are recorded of version '1' of 'x'",
    ),
    "a cycle": (at_stage(0, inputs=[{"stage": "total"}]), "a cycle: src -> total -> src"),
    "a lost file": (at_stage(1, rows="gone.csv"), "gone.csv: the run folder has no such file"),
    "a path out": (at_stage(1, rows="../0/0.csv"), "it lies outside the run folder"),
    "a lost key column": (file("1.csv", "name,v\nall,3\n"), "1.csv, column 'id': this key column"),
    "a lost link column": (file("1.0.csv", "out_id,id\nall,a\n"), "1.0.csv, column 'in_id'"),
    "a link to no parent": (
        file("1.0.csv", "out_id,in_id\nall,a\n\nall,z\n"),
        "1.0.csv, line 4: src has no row with the key 'z'.",
    ),
    "a link from no row": (
        file("1.0.csv", "out_id,in_id\nz,a\n"),
        "total has no row with the key 'z'",
    ),
    "a huge key": (file("0.csv", "id\n" + "x" * 5000), "0.csv, line 2: a key may hold 4,096 bytes"),
}


@pytest.mark.parametrize("title", BROKEN)
def test_a_bad_folder_is_refused_whole(lab, title):
    folder = lab.folder(source_and_total(VALUES))
    damage, message = BROKEN[title]
    damage(folder)
    before = stored()
    with pytest.raises(BacktrailError) as refusal:
        lab.load(folder)
    assert message in refusal.value.message
    assert stored() == before


def test_a_symbolic_link_cannot_read_outside_the_folder(lab, tmp_path):
    folder = lab.folder(source_and_total(VALUES))
    (folder / "0.csv").rename(tmp_path / "outside.csv")
    (folder / "0.csv").symlink_to(tmp_path / "outside.csv")
    with pytest.raises(BacktrailError, match="outside the run folder"):
        lab.load(folder)


def test_a_run_is_recorded_as_stage_runs_that_read_and_write_versions(lab):
    stages = source_and_total(VALUES, owner="crm", code_version="s1", mode="append", partition="d1")
    run = lab.record(stages[::-1], run="night", code_version="c1")

    assert (run.row_count, run.link_count) == (3, 2)
    edge = Edge.objects.get()
    assert (str(edge), edge.run.parent) == ("p.src@night -> p.total@night", run)
    assert {block.edge.run for block in LinkBlock.objects.all()} == {edge.target.run}
    assert (edge.source.mode, edge.source.type) == ("append", "source")
    assert edge.source.partitions == [{"partition": "d1"}]
    assert (edge.source.run.owner.name, edge.source.run.code_version) == ("crm", "s1")
    assert (edge.target.run.owner, edge.target.run.code_version) == (None, "c1")
    assert AuditEntry.objects.get().subject == "p / night"


@pytest.mark.parametrize("form", ["write_ndjson", "write_parquet"])
def test_the_same_run_in_another_format_and_order_changes_nothing(lab, form):
    folder = lab.folder(source_and_total(VALUES))
    run, before = lab.load(folder), stored()
    for path in folder.glob("*.csv"):
        rows = pl.read_csv(path.read_bytes()).reverse()
        getattr(rows.select(rows.columns[::-1]), form)(path)
    edit(folder, lambda manifest: manifest["stages"].reverse())

    assert lab.load(folder) == run
    assert stored() == before


@pytest.mark.parametrize(
    "change",
    [
        file("0.csv", "id,v\na,1\nb,3\n"),
        file("1.0.csv", "out_id,in_id\nall,a\n"),
        at_stage(0, owner="crm"),
        at_stage(1, tolerance=0),
        at_run(finished_at="2027-01-01T00:00:00Z"),
    ],
)
def test_the_same_run_with_other_content_is_refused(lab, change):
    folder = lab.folder(source_and_total(VALUES))
    lab.load(folder)
    before = stored()
    change(folder)
    with pytest.raises(Conflict, match="already recorded with other content"):
        lab.load(folder)
    assert stored() == before


def test_a_version_is_never_overwritten_by_another_run(lab):
    lab.record([stage("src", VALUES, version="v1")])
    with pytest.raises(Conflict, match=r"writes p\.src@v1, which p / r0 has written"):
        lab.record([stage("src", {"a": 9}, version="v1")])


def test_two_pipelines_may_each_copy_the_dataset_that_they_read(lab):
    for pipeline in ("one", "two"):
        lab.record([stage("src", VALUES, dataset="crm.users")], pipeline=pipeline, run="night")
    assert [version.is_copy for version in Version.objects.all()] == [True, True]


def test_like_runs_share_their_blocks(lab):
    lab.record(source_and_total(VALUES))
    blocks = Block.objects.count()
    lab.record(source_and_total(VALUES))
    assert Block.objects.count() == blocks == 3


def test_a_failure_while_publishing_leaves_no_run(lab):
    def fail(**kwargs):
        raise RuntimeError("a receiver failed")

    run_recorded.connect(fail)
    try:
        with pytest.raises(RuntimeError):
            lab.record(source_and_total(VALUES))
    finally:
        run_recorded.disconnect(fail)
    assert (Run.objects.count(), Version.objects.count()) == (0, 0)


def test_the_same_folder_from_four_senders_at_once_is_one_run(lab):
    folder = lab.folder(source_and_total(VALUES))

    def load(_):
        try:
            return lab.load(folder).pk
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(load, range(4)))) == 1
    assert Version.objects.count() == 2


def test_what_may_be_the_fault_itself_is_a_warning_and_no_refusal(lab):
    rows = [{"id": "a", "v": "n/a"}]
    run = lab.record([stage("src", rows, value="v", period="day", ownr="crm")])
    assert run.warnings == [
        "run.json: the unknown field 'stages[0].ownr' was not read. Did you mean 'owner'?",
        "0.csv lacks the period column 'day'.",
        "0.csv, line 2, column 'v': 'n/a' is not a number. Such cells in this column: 1.",
    ]


def test_a_stage_may_have_no_rows(lab):
    run = lab.record([stage("src", {}), stage("out", {}, inputs={"src": []})])
    assert (run.row_count, run.children.count()) == (0, 2)


def test_a_repeated_link_counts_once(lab):
    out = stage("out", VALUES, inputs={"src": one_to_one("aab")})
    assert lab.record([stage("src", VALUES), out]).link_count == 2


@pytest.mark.parametrize("under", ["", "runs/night/", "Nacht für Nacht\\"])
def test_a_zip_is_read_wherever_it_keeps_the_folder(lab, tmp_path, under):
    folder = lab.folder(source_and_total(VALUES))
    (folder / "0.csv").rename(folder / "0.CSV")
    (tmp_path / "run.zip").write_bytes(zipped(folder, under))
    with zipfile.ZipFile(tmp_path / "run.zip", "a") as archive:
        archive.writestr("__MACOSX/._run.json", b"\0")
    assert lab.load(tmp_path / "run.zip") == lab.load(folder)


def test_a_zip_of_two_runs_is_refused(lab, tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        for name in ("a/run.json", "b/run.json"):
            archive.writestr(name, "{}")
    with pytest.raises(BacktrailError, match=r"two\.zip holds 2 run\.json files"):
        lab.load(tmp_path / "two.zip")


def test_a_file_past_the_limit_is_refused_before_it_is_inflated(lab, tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run.json", b" " * (limits.MANIFEST_BYTES + 1))
    with pytest.raises(TooLarge, match="over the limit of 4 MB"):
        lab.load(tmp_path / "big.zip")
