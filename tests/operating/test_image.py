"""As much of the Dockerfile as can be tried without an engine. It needs a package index."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.support.servers import ROOT, Unavailable, running

PLANTED = [
    ".env",
    ".git/config",
    "backup.zip",
    "home/backtrail.sqlite3",
    "lineage_site/.env.old",
    "lineage_site/secret_key",
    "static/backtrail.sqlite3-wal",
]


def stages():
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return [re.findall(r"^([A-Z]+) (.*)", stage, re.M) for stage in text.split("FROM ")[1:]]


def is_sent(path):
    """Docker's rule: the last pattern that matches the path, or a folder above it, decides."""
    sent = True
    for pattern in re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.M):
        glob = re.escape(pattern.lstrip("!"))
        if re.match(glob.replace(r"\*\*/", "(.+/)?").replace(r"\*", "[^/]*") + "(/|$)", path):
            sent = pattern.startswith("!")
    return sent


@pytest.mark.analysis
def test_secrets_and_data_stay_out_and_the_user_is_not_root():
    assert [path for path in PLANTED if is_sent(path)] == []
    assert is_sent("lineage_site/settings.py")
    assert int(dict(stages()[-1])["USER"]) > 0


def build(root, python):
    """Follows the first stage, with `root` for the image's own."""
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT)
    context = [p for p in listed.decode().splitlines() if is_sent(p) and (ROOT / p).exists()]
    (root / "bin").mkdir()
    (root / "bin/python").symlink_to(python)
    for name in ("sh", "uname"):  # Like the base image, it has no Node and no git.
        (root / "bin" / name).symlink_to(shutil.which(name))
    env = {**os.environ, "PATH": str(root / "bin")}
    for instruction, words in stages()[0]:
        if instruction == "WORKDIR":
            (folder := root / words.lstrip("/")).mkdir()
        elif instruction == "COPY":
            source, target = words.split()
            assert source == target
            for path in context if source == "." else [context[context.index(source)]]:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / path, folder / path)
        else:
            assert instruction == "RUN"
            script = words.replace("/opt/", f"{root}/opt/")
            subprocess.run(script, shell=True, cwd=folder, env=env, check=True)
    shutil.rmtree(folder)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_what_it_installs_serves_as_a_user_who_can_write_only_the_home():
    if os.geteuid():
        raise Unavailable("Only root can start a process as the image's user")
    final = dict(stages()[-1])
    user = int(final["USER"])
    as_user = {"user": user, "group": user, "extra_groups": []}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        root.chmod(0o755)
        build(root, python_for_everyone())
        env = dict(pair.replace("=/", f"={root}/").split("=") for pair in final["ENV"].split())
        home = Path(env["BACKTRAIL_HOME"])
        home.mkdir(mode=0o700)
        os.chown(home, user, user)
        env["TMPDIR"] = str(home)

        find = [shutil.which("find"), root, "-writable", "-prune"]
        assert subprocess.check_output(find, cwd=root, text=True, **as_user).split() == [str(home)]

        places = {"0.0.0.0": "127.0.0.1", "8000": "0"}
        command = [places.get(word, word) for word in json.loads(final["CMD"])]
        with running(command, r"is at (http\S+)\n", env=env, cwd=root, **as_user) as (_, address):
            for path in ("/healthz", "/sign-in", "/static/vendor/cytoscape.js"):
                assert httpx.get(address[1] + path, trust_env=False).status_code == 200
        assert (home / "backtrail.sqlite3").stat().st_uid == user


def python_for_everyone():
    """This one may be in root's home."""
    for python in map(Path, (sys.executable, "/usr/bin/python3")):
        if all(each.stat().st_mode & stat.S_IXOTH for each in python.resolve().parents):
            return python.resolve()
    raise Unavailable("No Python that another user can run: apt install python3-venv")
