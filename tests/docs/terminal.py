"""A reader's terminal: it runs the manual's blocks as printed, with a test site's address."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.servers import Unavailable

_PRINTED_ADDRESSES = ("https://backtrail.example.com", "http://127.0.0.1:8000")
_PRELUDE = """
set -euo pipefail
curl() { command curl --silent --show-error --fail "$@"; }
"""


class Terminal:
    """Each block has a shell of its own, and inherits what the earlier ones exported."""

    def __init__(self, site, folder, token, resident=None):
        self.folder, self._token, self._resident = folder, token, resident
        theirs = ("DBT_", "OPENLINEAGE", "AIRFLOW")
        self.env = {name: text for name, text in site.env.items() if not name.startswith(theirs)}
        self._url = self.env.pop("BACKTRAIL_URL", "")
        self.env |= {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), self.env["PATH"]]),
            "BACKTRAIL_OUTBOX": str(folder / ".outbox"),
            "BACKTRAIL_CACHE": str(folder / ".cache"),
            "no_proxy": "127.0.0.1",
        }

    def run(self, text, *, status=0):
        """Returns what it printed. The first command that fails ends it."""
        for address in _PRINTED_ADDRESSES:
            text = text.replace(address, self._url)
        text = text.replace("BACKTRAIL_TOKEN=...", f"BACKTRAIL_TOKEN={self._token}")
        if "curl " in text:
            assert not re.search("https?://", text.replace(self._url, "")), "Another host"
            if not shutil.which("curl"):
                raise Unavailable("No curl: apt install curl")
        exported = self.folder / ".exported"
        function, pipes = self._resident or ("", ())
        done = subprocess.run(
            ["bash", "-c", f"{_PRELUDE}trap 'env -0 >\"{exported}\"' EXIT\n{function}\n{text}"],
            cwd=self.folder,
            env=self.env,
            pass_fds=pipes,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        self.env = dict(each.split("=", 1) for each in exported.read_text().split("\0")[:-1])
        return done.stdout

    def save(self, name, text):
        (self.folder / name).write_text(text)
