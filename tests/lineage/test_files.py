import gzip
import json

import pytest

from graphs.intake.openlineage.files import event_files, import_events
from lineage_core.errors import BacktrailError
from lineage_core.work import working_here
from tests.support.events import run

EVENTS = run("r", 0, 1, "café", "b")
LINES = [json.dumps(each, ensure_ascii=False) for each in EVENTS]
FORMS = {
    "lines": "\n".join(LINES).encode(),
    "blank lines, CRLF and a mark": "\r\n\r\n".join(LINES).encode("utf-8-sig"),
    "UTF-16": "\n".join(LINES).encode("utf-16"),
    "Windows-1252": "\n".join(LINES).encode("cp1252"),
    "an array": json.dumps(EVENTS, indent=2).encode(),
    "indented, one after another": "".join(json.dumps(e, indent=1) for e in EVENTS).encode(),
    "gzip": gzip.compress("\n".join(LINES).encode()),
}


def load(path, data):
    path.write_bytes(data)
    with working_here():
        return import_events(path, sender="tests")


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_events(estate, tmp_path, data):
    estate.send(EVENTS)
    receipt = load(tmp_path / "e.json", data)
    assert (receipt.taken, receipt.new, receipt.problems) == (2, 0, [])


def test_bad_lines_are_named_and_the_rest_taken(estate, tmp_path):
    lines = ["Events of Monday", LINES[0], LINES[1][:40], "{}", "", LINES[1]]
    receipt = load(tmp_path / "e.jsonl", "\n".join(lines).encode())
    assert sorted(problem.details["line"] for problem in receipt.problems) == [1, 3, 4]
    assert (estate.get("runs/r")["state"], estate.get("rejections")["count"]) == ("complete", 3)


@pytest.mark.parametrize(
    ("data", "message"), [(b"\n", "no events"), (FORMS["gzip"][:30], "cannot be read")]
)
def test_a_file_with_nothing_usable_is_refused(estate, tmp_path, data, message):
    with pytest.raises(BacktrailError, match=message):
        load(tmp_path / "e.jsonl", data)


def test_a_line_cut_inside_a_character_leaves_other_names_whole(estate, tmp_path):
    cut = LINES[1].encode().partition(b"\xa9")[0]
    assert len(load(tmp_path / "e.jsonl", LINES[0].encode() + b"\n" + cut).problems) == 1
    assert estate.up("b") == "café"


def test_events_lost_with_a_broken_one_on_their_line_are_counted(estate, tmp_path):
    data = f"[{LINES[0].replace('}', '', 1)},{LINES[1]}]".encode()
    assert "The 1 event after it went unread" in str(load(tmp_path / "e.json", data).problems[0])


def test_a_folder_holds_events_unless_it_is_a_run_folder(tmp_path):
    for name in ("b.JSONL.gz", "a.json", "notes.txt"):
        (tmp_path / name).touch()
    assert [file.name for file in event_files(tmp_path)] == ["a.json", "b.JSONL.gz"]
    (tmp_path / "Run.json").touch()
    assert event_files(tmp_path) == event_files(tmp_path / "Run.json") == []
