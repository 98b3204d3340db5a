"""Declared lineage in YAML and CSV, as people write and save them."""

import io
from pathlib import Path

import pytest
from django.core.management import call_command
from hypothesis import example, given, settings
from hypothesis import strategies as st

from graphs.analysis.specs import Sort
from graphs.intake.specs import sheet
from graphs.intake.specs.fields import FIELDS
from graphs.intake.text import decode
from graphs.models import Dataset, Spec
from lineage_core import limits
from lineage_core.models import AuditEntry
from lineage_core.spreadsheets import csv_download
from lineage_site import demo

DEMO = Path(demo.__file__).with_name("declared.yaml")
HEADER = "source_system,source_entity,source_field,target_system,target_entity,target_field,version"
ENDS = "source_system: db, source_entity: a, target_system: db, target_entity: b"


@pytest.fixture
def load(api):
    client = api("pipeline")

    def post(data, name="", status=200):
        data = data.encode() if isinstance(data, str) else data
        response = client.post(f"/api/v1/declared{name and f'?name={name}'}", data, "text/plain")
        assert response.status_code == status, response.content
        return response.json()

    return post


def contents():
    return [spec.content for spec in Spec.objects.order_by("key", "version")]


def test_a_file_loads_once_and_its_download_loads_to_the_same(estate, load):
    assert load(DEMO.read_bytes())["added"] == 8
    loaded, audited = contents(), AuditEntry.objects.count()
    assert load(DEMO.read_bytes())["summary"] == "0 added, 0 changed, 8 unchanged."
    assert AuditEntry.objects.count() == audited

    downloads = [estate.client.get(f"/api/v1/{sort}s.csv").getvalue() for sort in Sort]
    Spec.objects.all().delete()
    assert [load(each)["added"] for each in downloads] == [1, 1, 6]
    assert contents() == loaded


def test_yaml_keeps_each_value_as_it_was_written(load):
    load(
        "contracts:\n- {system: db, event: 2026-01-02, version: 1.10, owner: ~, active: No,\n"
        "   fields: [no, on, 007, 1e3, 'null']}"
    )
    [told] = contents()
    assert [told[name] for name in ("entity", "version", "owner", "active", "fields")] == [
        *("2026-01-02", "1.10", "", False),
        ["no", "on", "007", "1e3", "null"],
    ]


def test_a_sheet_as_people_save_it_reads_as_a_clean_one(load):
    load(f"{HEADER},criticality,active\ndb,é,x,db,b,y,1.10,high,yes\n")
    receipt = load(
        "Mappings, for review;;\r\n\r\nSource System;Source Table;Source Column;Target-System;"
        "TARGET ENTITY;Target Field;Rule Version;Criticality;Active;Notes\r\n"
        " db ;é;x;db;b;y;1.10;High;TRUE;ask finance\r\n;;;;;;;;;\r\n".encode("cp1252")
    )
    assert receipt["summary"] == "0 added, 0 changed, 1 unchanged. Columns not read: notes."


def test_a_file_has_the_last_word_on_the_versions_of_a_mapping(load):
    load(f"{HEADER}\ndb,a,x,db,b,y,1\ndb,a,z,db,b,z,1")
    assert load(f"{HEADER}\ndb,a,x,db,b,y,2")["replaced"] == 1
    assert {(each["source_field"], each["version"]) for each in contents()} == {
        ("x", "2"),
        ("z", "1"),
    }


def test_a_bad_file_is_refused_whole_with_its_line(load):
    rows = f"{HEADER},owner\ndb,a,x,db,b,y,1,care\n"
    contract = "system,event,version,producer,consumer_system,consumer\ndb,e,1,shop,db,c\n"
    for text, line, said in [
        (f"{rows}\ndb,a,x,db,,y,1,", 4, "target_entity: This field is required."),
        (f"{rows}db,a,X,db,b,y,1,sales", 3, "given otherwise in the file, line 2"),
        (f"{rows}db,a,\0,db,b,y,1,", 3, "Null"),
        (f"{contract}db,e,1,till,db,d", 3, "line 2 says otherwise"),
        (f"{contract}db,e,1,,,d", 3, "consumers[1].system"),
        (f"mappings:\n- {{{ENDS}}}\n- {{{ENDS},\n   active: maybe}}", 4, "yes or no"),
        (f"mappings:\n- {{{ENDS}}}\nmappings: []", 3, "given twice"),
        (f"mappings:\n- {{{ENDS}}}\nmetrix: []", 3, "'metrix' cannot be read"),
        (f"mappings:\n- {{{ENDS}}}\n- a: b: c", 3, "not YAML"),
        (f"mappings:\n- {{{ENDS}}}\n- \0", 3, "control character"),
        (f'mappings:\n- {{{ENDS}, rule: "\\ud800"}}', 2, ""),
        ("mappings: &all\n- *all", 2, "no anchor"),
        ("mappings:\n- just text", 2, "Expected a dictionary"),
        ("mappings: " + "[" * 100_000, 1, "nest"),
        ("x-a: &a [[[[[[[[]]]]]]]]\nx-b: [[[[[[[[*a]]]]]]]]\nmappings: []", 2, "nested too deeply"),
    ]:
        refusal = load(text, status=400)
        assert (refusal["line"], said in refusal["message"]) == (line, True), refusal
    assert "neither YAML" in load("", status=400)["message"]
    assert "workbook" in load(b"PK\x03\x04", "a.xlsx", status=400)["message"]
    assert not Dataset.objects.exists()


def test_a_file_past_a_limit_is_refused(load):
    doubling = "".join(f"x-{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 10))
    assert "aliases" in load(f"x-0: &a0 ha\n{doubling}", "a.yaml", 413)["message"]
    rows = "db,a,x,db,b,y,1\n" * (limits.DECLARED_PER_FILE + 1)
    assert "rows" in load(f"{HEADER}\n{rows}", status=413)["message"]
    assert "MB" in load(b" " * (limits.DECLARED_FILE_BYTES + 1), status=413)["message"]


def test_the_command_loads_all_of_its_files_or_none(transactional_db, tmp_path):
    with pytest.raises(SystemExit, match=r"absent\.csv: it cannot be read"):
        call_command("declare", DEMO, tmp_path / "absent.csv")
    assert not Spec.objects.exists()
    call_command("declare", DEMO, stdout=(said := io.StringIO()))
    assert said.getvalue().startswith("8 added")


texts = st.text("aé1 '\"=+-@,;|\t\n", min_size=1, max_size=5).filter(str.strip)


@settings(max_examples=60)
@example("=1+1", "'=1", "-1", ['"a", b', "'@"])
@given(texts, texts, texts, st.lists(texts, max_size=3))
def test_any_text_survives_a_download(entity, version, owner, fields):
    consumer = {"system": "apps", "entity": owner, "fields": fields}
    told = {"system": "db", "entity": entity, "version": version, "owner": owner, "fields": fields}
    check = FIELDS[Sort.CONTRACT]().run_validation
    content = check(told | {"consumers": [consumer]})
    text = decode("a.csv", csv_download("a", sheet.rows_of(Sort.CONTRACT, [content])).getvalue())
    [draft], unread = sheet.parse("a.csv", text)
    assert (check(draft.content), unread) == (content, [])
