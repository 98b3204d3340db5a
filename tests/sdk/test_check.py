import json

import pytest

import backtrail
from backtrail._cli import main
from backtrail._columns.reading import load, parse
from tests.sdk.documents import adsl, document, saved
from tests.sdk.stub import DOWN, reply
from tests.support.servers import SHARED

SAMPLES = sorted((SHARED / "dplyneage").glob("*.json"))
CHAIN = ("a.x mid.x", "mid.x out.x")
SPARE = document(*CHAIN, "a.y mid.y")


@pytest.fixture
def check(tmp_path, capsys):
    def run(old, new, *flags):
        old, new = saved(tmp_path / "old.json", old), saved(tmp_path / "new.json", new)
        return main(["check", old, *flags, new]), "".join(capsys.readouterr())

    return run


def test_taking_a_column_from_another_source_is_breaking(check):
    status, said = check(adsl(), adsl("ARM"))
    assert status == 1
    assert said.splitlines() == [
        "Breaking: 2 of 3 changes to column lineage would break.",
        "  removed  dm.ACTARM -> adsl.TRT01A  [breaking]",
        "  removed  dm.ACTARM  [breaking]",
        "  added    dm.ARM -> adsl.TRT01A",
    ]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (adsl(), adsl(), 0),
        (document(*CHAIN), SPARE, 0),
        (SPARE, document(*CHAIN, a={"columns": ["x", "y"]}), 0),
        (document(*CHAIN, "a.y mid.y", mid={"type": None}), document(*CHAIN, "a.y mid.z"), 1),
        (SPARE, document(*CHAIN, "a.y mid.y aggregation sum(y)"), 0),
        (document(*CHAIN), document("a.x mid.x aggregation", CHAIN[1]), 1),
        (document("a.x b.x aggregation sum(x)"), document("a.x b.x aggregation max(x)"), 1),
        (document("a.x b.x", "a.x b.x sort"), document("a.x b.x sort", "a.x b.x"), 0),
        (document("a.x b.x", "a.x b.x sort"), document("a.x b.x", "a.x b.x filter"), 1),
        (document(*CHAIN), document(*CHAIN, out={"types": {"x": "text"}}), 0),
        (document(*CHAIN, out={"underived": True}), document(*CHAIN), 2),
        (document(*CHAIN), document(*CHAIN, out={"undescribed": "x"}), 2),
    ],
    ids=[
        *("the same", "an addition", "an unread column goes", "from an untyped node"),
        *("an unread column changes", "another kind", "another expression"),
        *("a repeated edge moves", "a repeated edge changes", "another type"),
        *("no derivation", "an undescribed column"),
    ],
)
def test_the_rule_is_dplyneages(check, old, new, status):
    assert check(old, new)[0] == status


def test_a_loss_of_masking_is_noted(check):
    masked = document("a.x out.x")
    masked["edges"][0]["masking"] = True
    status, said = check(masked, document("a.x out.x"))
    assert (status, said.splitlines()[-1]) == (
        0,
        "Note: a.x -> out.x is no longer said to mask its values.",
    )


def test_json_gives_each_change_in_parts(check):
    _, said = check(document("a.x b.y"), document("a.x b.y aggregation sum(x)"), "--format=json")
    assert json.loads(said)["changes"] == [
        {
            "change": "changed",
            "breaking": True,
            "subject": "a.x -> b.y",
            **{"source": "a", "source_column": "x", "target": "b", "target_column": "y"},
            "before": {"transformation": "identity", "expression": None},
            "after": {"transformation": "aggregation", "expression": "sum(x)"},
        }
    ]


def test_peoples_text_stays_in_its_cell_and_cannot_steer_a_terminal(check):
    new = document("a.x b.y transformation `x` || '\x1b[2J\n<img src=x>'")
    assert check(document("a.x b.y"), new, "--format", "markdown")[1].splitlines()[-1] == (
        "| **breaking** | changed | `a.x -> b.y` | `identity` to "
        r"`` transformation: `x` \|\| '\x1b[2J <img src=x>' `` |"
    )
    assert all(map(str.isprintable, check(document("a.x b.y"), new)[1].splitlines()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_any_encoding_and_rs_way_with_lists_read_alike(tmp_path, encoding):
    clean = document("a.é b.é")
    as_r = {
        "format_version": [1.0],
        "metadata": [],
        "nodes": [
            {"id": ["a"], "type": "source", "columns": "é", "types": []},
            {"id": "b", "type": ["target"], "columns": "é"},
        ],
        "edges": clean["edges"][0] | {"expression": {}, "transformations": "identity"},
    }
    saved(tmp_path / "r.json", as_r, encoding)
    assert load(tmp_path / "r.json") == parse(json.dumps(clean).encode())


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"format_version": 2, "tables": []}', "format_version 2"),
        ('{"format_version": 1, "nodes": []}', "`nodes` and `edges`"),
        ('{"nodes": [', "not JSON"),
        ("", "not JSON"),
        ("[" * 100_000, "too deeply"),
        ('{"nodes": [{"id": "a"}, {"id": "a"}], "edges": []}', "nodes[1].id: an earlier node"),
        ('{"nodes": [], "edges": [{"source": "a"}]}', "edges[0].source_column: it is missing"),
        (r'{"nodes": [{"id": "\ud800"}], "edges": []}', "half of a surrogate pair"),
        ('{"nodes": [7], "edges": []}', "nodes[0]: it must be an object"),
        (None, "cannot be read"),
    ],
    ids=lambda value: value and value[:24],
)
def test_what_is_unreadable_is_named_and_never_safe(tmp_path, capsys, content, said):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    assert main(["check", *[str(tmp_path / "bad.json")] * 2]) == 2
    out, error = capsys.readouterr()
    assert (out, "bad.json" in error, said in error) == ("", True, True)


def test_a_folders_documents_are_stitched_together(tmp_path, capsys):
    for side in ("old", "new"):
        saved(tmp_path / side / "1.json", document("mid.y out.y"))
    saved(tmp_path / "old/2.json", document("a.y mid.y", mid={"type": "transform"}))
    saved(tmp_path / "new/2.json", document("a.y mid.y aggregation", mid={"type": "transform"}))
    assert main(["check", str(tmp_path / "old/2.json"), str(tmp_path / "new/2.json")]) == 0
    assert main(["check", str(tmp_path / "old"), str(tmp_path / "new")]) == 1

    saved(tmp_path / "new/3.json", document("b.y mid.y"))
    assert main(["check", str(tmp_path / "old"), str(tmp_path / "new")]) == 2
    assert "both describe 'mid'" in capsys.readouterr().err


@pytest.mark.cases
@pytest.mark.skipif(not SAMPLES, reason="No reference cases: set BACKTRAIL_TEST_SHARED")
def test_dplyneages_own_documents_are_read_and_written_again():
    legacy, extracted, hand_built = map(load, SAMPLES)
    assert legacy.nodes["output"].model["sql"].startswith("SELECT id")
    assert extracted.edges[1].how[:2] == (("aggregation",), "SUM(amount)")
    assert hand_built.made == ["daily_totals"]
    for path in SAMPLES:
        line = backtrail.commit_info(path)
        assert parse(line.encode()) == load(path)
        assert json.loads(line)["edges"] == json.loads(path.read_text())["edges"]


def test_the_form_for_a_commit_is_one_line_that_names_its_table():
    given = document("t.x output.é transformation x +\n1")
    line = backtrail.commit_info(given, table="t")
    assert line == backtrail.commit_info(json.dumps(given, indent=2), table="t")
    assert line.isascii()
    assert line.isprintable()
    assert parse(line.encode()).edges[0][:2] == (("t", "x"), ("t", "é"))
    with pytest.raises(backtrail.BacktrailError, match="It describes 'adsl'"):
        backtrail.commit_info(adsl(), table="t")


def test_one_document_is_compared_with_the_server_by_a_pipelines_token(site, tmp_path, capsys):
    old, new = saved(tmp_path / "old.json", adsl()), saved(tmp_path / "new.json", adsl("ARM"))
    assert main(["check", old, "--namespace", "trial"]) == 2
    site.api.post("/derivations?namespace=trial", json=adsl()).raise_for_status()
    assert [main(["check", path, "--namespace", "trial"]) for path in (old, new)] == [0, 1]
    assert "removed  dm.ACTARM -> adsl.TRT01A  [breaking]" in capsys.readouterr().out


@pytest.mark.parametrize("sent", [DOWN, reply(200, {"results": []}), reply(200, b"<html>")])
def test_no_answer_is_never_safe(stub, tmp_path, sent):
    stub.route, stub.always = "/api/v1/derivations/check", sent
    assert main(["check", saved(tmp_path / "new.json", adsl())]) == 2
    assert len(stub.requests) == 1
