import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from graphs.models import Import, ImportChunk, Run
from graphs.services import uploads
from lineage_core.models import Work
from lineage_core.work import run_here, working_here
from tests.support.folders import source_and_total, stage, zipped

VALUES = {"a": 1, "b": 2}


def post(client, body):
    return client.post("/api/v1/imports", body, content_type="application/zip")


def outcome(client, response):
    assert response.status_code == 202, response.content
    return client.get(f"/api/v1/imports/{response.json()['id']}").json()


def test_an_upload_is_stored_before_it_is_acknowledged_and_imported_later(lab, api, monkeypatch):
    monkeypatch.setattr(uploads, "_CHUNK_BYTES", 100)
    client, archive = api("pipeline"), zipped(lab.folder(source_and_total(VALUES)))
    with working_here():
        response = post(client, archive)
        assert outcome(client, response)["status"] == "queued"
        assert client.get("/api/v1/status").json() == {"pending": 1, "parked": 0, "workers": 0}
        assert ImportChunk.objects.count() > 1

    done = outcome(client, response)
    assert (done["status"], done["run"]["rows"], done["was_known"]) == ("done", 3, False)
    assert client.get("/api/v1/status").json()["pending"] == 0
    assert not ImportChunk.objects.exists()
    with working_here():
        again = post(client, archive)
    assert outcome(client, again)["was_known"]


def test_a_refused_upload_keeps_its_reason_and_nothing_else(lab, api):
    client, folder = api(), lab.folder(source_and_total(VALUES))
    (folder / "1.0.csv").write_text("out_id,in_id\nall,z\n")
    with working_here():
        response = post(client, zipped(folder))
    refused = outcome(client, response)
    assert (refused["status"], refused["run"]) == ("failed", None)
    assert refused["error"] == {
        "code": "bad_file",
        "message": "1.0.csv, line 2: src has no row with the key 'z'.",
        "file": "1.0.csv",
        "line": 2,
    }
    assert (Run.objects.count(), ImportChunk.objects.count()) == (0, 0)


def test_an_upload_waits_for_an_earlier_one_that_writes_its_input(lab, api):
    client = api()
    first = lab.folder([stage("rates", VALUES)], pipeline="fx", run="v1")
    second = lab.folder([stage("out", {"a": 1}, inputs={("fx.rates", "v1"): [("a", "a")]})])
    with working_here():
        post(client, zipped(first))
        response = post(client, zipped(second))
        run_here(Work.objects.latest("pk"))
        waiting = outcome(client, response)
        assert waiting["status"] == "queued"
        assert "Waiting for earlier imports" in waiting["progress"]["step"]
    assert outcome(client, response)["run"]["links"] == 1


def test_a_form_of_files_is_a_folder(lab, api):
    client, folder = api(), lab.folder(source_and_total(VALUES))
    files = {
        f"night/{f.name}": SimpleUploadedFile(f.name, f.read_bytes()) for f in folder.iterdir()
    }
    with working_here():
        response = client.post("/api/v1/imports", files)
    assert outcome(client, response)["run"]["links"] == 2


@pytest.mark.parametrize("body", [b"", b"id,v\n", b"PK\x03\x04 cut short"])
def test_what_is_no_zip_is_refused_at_once(api, body):
    response = api().generic("POST", "/api/v1/imports", body, CONTENT_TYPE="application/zip")
    assert (response.status_code, response.json()["code"]) == (400, "invalid")
    assert "is not a zip file" in response.json()["message"]
    assert not Import.objects.exists()


def test_an_upload_past_the_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr("graphs.api.imports.ImportCreate.body_limit", 10)
    response = post(api(), b"x" * 11)
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
