import os
import subprocess
import sys
import tomllib

import pytest

from backtrail._cli import main
from tests.sdk.stub import DOWN, HOLD, PASS, reply
from tests.support.servers import ROOT


@pytest.mark.parametrize(
    ("sent", "words", "status", "said"),
    [
        (None, ["open"], 0, "open in db is open: publish."),
        (None, ["new"], 0, "Warning: Backtrail does not know"),
        (None, ["held"], 1, HOLD["url"]),
        (None, ["held", "--wait", "0.05"], 1, "paused by on-call"),
        (None, ["held", "--pass", PASS, "--pass", "old"], 0, "Let through by pass"),
        (None, ["held", "--pass", "old"], 1, "The pass did not open"),
        (None, ["held", "--override", "Month end"], 0, "Let through by override"),
        (None, ["held", "--override", ""], 2, "needs a reason"),
        (None, ["held", "--log-only"], 0, "would have stopped"),
        (DOWN, ["open"], 2, "No answer from"),
        (DOWN, ["open", "--no-answer", "last"], 2, "No earlier answer"),
        (DOWN, ["open", "--no-answer", "go"], 0, "Going on"),
        (reply(401), ["open", "--no-answer", "go"], 2, "Check BACKTRAIL_TOKEN"),
    ],
)
def test_the_status_says_whether_to_publish(stub, capsys, sent, words, status, said):
    stub.paused, stub.unknown, stub.always = {"held"}, {"new"}, sent
    assert main(["gate", "db", *words]) == status
    assert said in "".join(capsys.readouterr())


def test_with_no_server_set_nothing_is_published(capsys):
    assert main(["gate", "db", "a", "--no-answer", "go"]) == 2
    assert "BACKTRAIL_URL" in capsys.readouterr().err


def test_a_malformed_log_only_variable_is_refused(stub, monkeypatch, capsys):
    monkeypatch.setenv("BACKTRAIL_GATE_LOG_ONLY", "maybe")
    assert main(["gate", "db", "a"]) == 2
    assert "BACKTRAIL_GATE_LOG_ONLY" in capsys.readouterr().err


def test_peoples_text_cannot_steer_the_terminal(stub, capsys):
    text = "é\x1b[2J\x9b\x07\u202e\ud800\r\na in db is open: publish."
    stub.paused = {"a"}
    stub.pause |= dict.fromkeys(["title", "reason", "by", "url", "since"], text)
    assert main(["gate", "db", "a"]) == 1
    headline, hold = capsys.readouterr().out.rstrip("\n").split("\n")
    assert headline == "a in db is paused: do not publish."
    assert hold.isprintable()
    assert r"é\x1b[2J" in hold


def test_the_servers_command_asks_without_django_or_a_home(stub, tmp_path):
    stub.paused = {"a"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "manage.py", "gate", "db", "a"],
        env=os.environ | {"BACKTRAIL_HOME": str(tmp_path / "home"), "DATABASE_URL": "malformed"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert HOLD["reason"] in done.stdout
    assert "backtrail._cli" in done.stderr
    assert "django" not in done.stderr
    assert not (tmp_path / "home").exists()


def test_the_two_distributions_share_a_version():
    server, sdk = (
        tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (ROOT, ROOT / "sdk")
    )
    assert sdk["project"]["version"] == server["project"]["version"]
