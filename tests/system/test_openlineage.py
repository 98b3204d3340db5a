"""Producers against a running server."""

import gzip
import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client import event_v2 as ol
from openlineage.client.facet_v2 import dataset_version_dataset, error_message_run
from requests import HTTPError

from tests.support.events import at, brief, ds, event, run, symlink


def openlineage(site, token=None, **transport):
    token = token or site.api.headers["Authorization"].removeprefix("Bearer ")
    transport |= {"type": "http", "url": site.url, "auth": {"type": "api_key", "apiKey": token}}
    return OpenLineageClient(config={"transport": transport})


@pytest.mark.parametrize("transport", [{}, {"compression": "gzip"}], ids=["plain", "gzip"])
def test_the_real_client_sends_run_job_and_dataset_events(site, transport):
    client, space, run_id = openlineage(site, **transport), str(uuid.uuid4()), str(uuid.uuid4())
    named = {"version": dataset_version_dataset.DatasetVersionDatasetFacet("7")}
    error = {"errorMessage": error_message_run.ErrorMessageRunFacet("Disk full", "python")}
    job, source = ol.Job(space, "load"), ol.InputDataset(space, "in")
    for minute, kind, facets in ((0, ol.RunState.START, {}), (1, ol.RunState.FAIL, error)):
        told = {"inputs": [source], "outputs": [ol.OutputDataset(space, "out", named)]}
        client.emit(
            ol.RunEvent(
                eventType=kind, eventTime=at(minute), run=ol.Run(run_id, facets), job=job, **told
            )
        )
    client.emit(
        ol.JobEvent(
            eventTime=at(2), job=job, inputs=[source], outputs=[ol.OutputDataset(space, "planned")]
        )
    )
    client.emit(ol.DatasetEvent(eventTime=at(3), dataset=ol.StaticDataset(space, "alone")))
    site.settle()

    found = site.api.get(f"/runs/{run_id}").json()
    assert (found["state"], found["error"], found["outputs"][0]["version"]) == (
        "failed",
        "Disk full",
        "7",
    )
    below = site.api.get("/downstream", params={"namespace": space, "dataset": "in"}).json()
    assert brief(below["results"]) == "out planned?"
    assert site.api.get("/datasets", params={"namespace": space}).json()["count"] == 4
    with pytest.raises(HTTPError, match="401"):
        openlineage(site, "a wrong token").emit(ol.JobEvent(eventTime=at(4), job=job))


def test_a_chunked_gzip_body_arrives_whole(site):
    body = gzip.compress(
        json.dumps(
            event("COMPLETE", 0, "chunked", job_facets={"sql": {"query": "x" * 7_000_000}})
        ).encode()
    )
    sent = site.api.post(
        "/lineage", content=iter([body[:99], body[99:]]), headers={"Content-Encoding": "gzip"}
    )
    assert sent.request.headers["Transfer-Encoding"] == "chunked"
    site.settle()
    assert len(site.api.get("/runs/chunked").json()["sql"]) == 7_000_000


def test_eight_writers_on_shared_datasets_lose_nothing(new_site):
    def events(writer):
        for n in range(15):
            outputs = [
                ds(f"t{(writer + k) % 4}", **symlink(f"path{(writer + k) % 4}")) for k in (0, 1)
            ]
            yield from run(
                f"w{writer}{n:02}", n * 10, n * 10 + 5, "shared t0", outputs, job=f"j{n % 3}"
            )

    def write(writer):
        # Each sends its own events and its neighbour's, so every event comes twice at once.
        singles = [site.api.post("/lineage", json=each) for each in events(writer)]
        batch = site.api.post("/lineage/batch", json=list(events((writer + 1) % 8)))
        return {response.status_code for response in [*singles, batch]}

    with new_site() as site, ThreadPoolExecutor(8) as pool:
        site.serve()
        if "REDIS_URL" in site.env:
            site.start_worker()
        assert list(pool.map(write, range(8))) == [{200}] * 8
        site.settle()

        def count(route, **query):
            return site.api.get(route, params=query).json()["count"]

        assert (count("/events"), count("/rejections"), count("/runs", state="complete")) == (
            240,
            0,
            120,
        )
        tables = site.api.get("/datasets", params={"q": "path"}).json()["results"]
        assert [count(f"/datasets/{each['id']}/versions") for each in tables] == [60] * 4


def test_an_acknowledged_event_outlives_the_server(new_site):
    with new_site() as site:
        site.serve(worker=False)
        batch = [each for n in range(400) for each in run(f"r{n}", n, n + 1, "a", "b")]
        assert site.api.post("/lineage/batch", json=batch).status_code == 200
        site.web.kill()
        site.env.pop("BACKTRAIL_URL")
        site.serve().settle()
        assert site.api.get("/runs", params={"state": "complete"}).json()["count"] == 400


def test_import_takes_event_files_beside_a_running_server(site, tmp_path):
    lines = [*map(json.dumps, run("from-a-file", 0, 1, "a", "b")), '{"eventTime": "noon"}']
    (tmp_path / "events.jsonl").write_text("\n".join(lines))
    done = site.run("import", tmp_path / "events.jsonl", check=False)
    assert (done.returncode, done.stdout) == (1, "Took 2 events from events.jsonl: 2 new\n")
    assert done.stderr.startswith("Refused events.jsonl, line 3: eventTime: 'noon' is not a time")
    assert site.api.get("/runs/from-a-file").json()["state"] == "complete"
    assert site.run("rebuild").stdout.startswith("Folded ")
