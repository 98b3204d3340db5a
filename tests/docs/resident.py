"""The `backtrail` command, kept in one process: starting Django for each use takes too long.

A shell function leaves its folder, words and variables in files, asks over a pipe, and waits.
"""

import os
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from lineage_site.cli import main
from tests.support.servers import ROOT

_FUNCTION = """
backtrail() {{
  printf '%s\\0' "$PWD" "$@" >"{folder}/words"
  env -0 >"{folder}/variables"
  local status
  echo >&{ask}
  read -r status <&{answer}
  cat "{folder}/printed"
  return "$status"
}}
"""


@contextmanager
def resident(site, folder):
    """Yields the shell function, and the pipes that it needs."""
    command = [sys.executable, "-m", __name__, folder]
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=site.env, cwd=ROOT, **piped) as process:
        ask, answer = pipes = process.stdin.fileno(), process.stdout.fileno()
        yield _FUNCTION.format(folder=folder, ask=ask, answer=answer), pipes


def _status_of(folder):
    (place, *words), variables = (
        (folder / name).read_text().split("\0")[:-1] for name in ("words", "variables")
    )
    with (
        chdir(place),
        patch.dict(os.environ, [each.split("=", 1) for each in variables], clear=True),
        patch.object(sys, "argv", ["backtrail", *words]),
        (folder / "printed").open("w") as printed,
        redirect_stdout(printed),
    ):
        try:
            main()
        except SystemExit as end:
            if isinstance(end.code, str):
                print(end.code)
                return 1
            return end.code or 0
    return 0


if __name__ == "__main__":
    for _ in sys.stdin:
        print(_status_of(Path(sys.argv[1])), flush=True)
