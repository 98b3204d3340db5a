"""The fields of the target that a dbt command will use."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from backtrail._dbt import project
from backtrail._dbt.arguments import Arguments
from backtrail._errors import BacktrailError
from backtrail._text import plain

SCRIPT = Path(__file__).with_name("read_profile.py")


def target(arguments: Arguments, fields: Sequence[str]) -> dict[str, str]:
    default = Path.cwd() if Path("profiles.yml").exists() else "~/.dbt"
    profiles = Path(arguments.value("--profiles-dir") or default, "profiles.yml").expanduser()
    question = {
        "project": str(project.folder(arguments) / "dbt_project.yml"),
        "profiles": str(profiles),
        "profile": arguments.value("--profile"),
        "target": arguments.value("--target"),
        "vars": arguments.value("--vars") if arguments.has("--vars") else None,
        "fields": fields,
    }
    found = {"error": "found no Python beside dbt"}
    for python in _interpreters():
        with suppress(OSError, ValueError):
            done = subprocess.run(
                [python, SCRIPT], input=json.dumps(question).encode(), capture_output=True
            )
            found = json.loads(done.stdout)
            break
    if "error" in found:
        raise BacktrailError(f"Cannot read {profiles} ({plain(found['error'])}). Give --namespace.")
    return found


def _interpreters() -> Iterator[Path]:
    dbt = Path(project.program("dbt")).resolve()
    with suppress(OSError), dbt.open("rb") as file:
        named = Path(file.readline(1_000).decode(errors="replace").removeprefix("#!").strip())
        if named.is_absolute() and named.name.startswith("python"):
            yield named
    yield dbt.with_name("python")
    yield Path(sys.executable)
