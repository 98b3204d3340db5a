import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.folders import source_and_total, stage, write_folder, zipped
from tests.support.servers import Site, free_port


def test_trace_answers_in_words_or_as_the_api_does(site):
    question = ("trace", "meters", "late_arrival", "serve", "east")
    words = site.run(*question).stdout
    assert words.startswith("east is 837.18, down 44.18: 9 rows for 2026-07 never arrived")
    assert "Looked at 125 rows, of 9,260 in the run." in words

    answer = json.loads(site.run(*question, "--json").stdout)
    assert answer == site.api.get(f"/traces/{answer['id']}").json()


def test_import_takes_the_good_folders_in_any_order_and_names_the_bad(site, tmp_path):
    links = {("cli-fx.rates", "r"): [("a", "a")]}
    reader = write_folder(tmp_path / "a", [stage("out", {"a": 1}, inputs=links)], pipeline="cli")
    writer = write_folder(tmp_path / "b", [stage("rates", {"a": 1})], pipeline="cli-fx")
    (tmp_path / "b.zip").write_bytes(zipped(writer))

    done = site.run("import", reader, tmp_path / "none", tmp_path / "b.zip", writer, check=False)
    assert done.stdout.splitlines() == [
        "Recorded cli-fx / r: 1 row, 0 links",
        "Already recorded cli-fx / r: 1 row, 0 links",
        "Recorded cli / r: 1 row, 1 link",
    ]
    assert done.returncode == 1
    assert done.stderr.startswith(f"Refused {tmp_path / 'none'}: It cannot be opened")


def test_commands_that_start_together_set_up_one_database(new_site):
    with new_site(set_up=False) as site, ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda name: site.run("token", name, "--role", "viewer"), "abc")
        assert [len(done.stdout.split()) for done in runs] == [1, 1, 1]


def test_accepted_work_outlives_the_processes_that_accepted_it(new_site, tmp_path):
    values = {f"k{number}": 1 for number in range(20_000)}
    archive = zipped(write_folder(tmp_path / "run", source_and_total(values)))
    with new_site() as site:
        response = site.serve(worker=False).upload(archive)
        site.web.kill()
        site.env.pop("BACKTRAIL_URL")
        assert site.serve().finished("/imports", response)["run"]["links"] == 20_000


def test_a_trace_is_accepted_while_redis_is_down(new_site, demo_folders):
    with new_site() as site:
        site.env["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}/0"
        site.serve(worker=False).run("import", demo_folders[0])
        question = {"pipeline": "meters", "run": "healthy", "stage": "serve", "key": ["east"]}
        assert site.api.post("/traces", json=question).status_code == 202
        assert site.api.get("/status").json() == {"pending": 1, "parked": 0, "workers": 0}


def test_healthz_needs_no_token_and_a_chunked_upload_arrives_whole(site, tmp_path):
    assert httpx.get(f"{site.url}/healthz", trust_env=False).status_code == 200
    archive = zipped(write_folder(tmp_path / "run", source_and_total({"a": 1}), pipeline="chunks"))
    response = site.upload(iter([archive[:100], archive[100:]]))
    assert site.finished("/imports", response)["run"]["rows"] == 2


@pytest.mark.parametrize(
    ("variables", "command", "message"),
    [
        (
            {"DATABASE_URL": "mysql://me:secret@db/x"},
            "serve",
            "DATABASE_URL must start with postgresql://.",
        ),
        ({}, "worker", "Set REDIS_URL."),
        ({}, "trace p r s k", "There is no pipeline 'p'."),
        (
            {"DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/x"},
            "serve",
            "the database cannot",
        ),
    ],
    ids=["a malformed setting", "no broker", "no such pipeline", "no database"],
)
@pytest.mark.analysis
def test_a_failure_is_one_line_on_standard_error(tmp_path, variables, command, message):
    done = Site(tmp_path, **variables).run(*command.split(), check=False)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert line.startswith(f"Error: {message}")


def test_a_port_in_use_is_named(site):
    done = site.run("serve", "--port", site.url.rpartition(":")[2], check=False)
    assert "Choose another --port" in done.stderr
