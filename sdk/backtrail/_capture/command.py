"""`backtrail capture`."""

import os
from argparse import ArgumentParser, Namespace
from datetime import date
from typing import Any

from backtrail._errors import BacktrailError, needing_extra
from backtrail._record.tables import ROWS_PER_FILE
from backtrail._send.command import add_wait
from backtrail._send.sender import WAIT
from backtrail._text import narrating

HELP = "Record a dbt project's rows and row links, after `dbt build`"
MAX_ROWS = 5_000_000  # Checking a stage's links holds its keys in memory.


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: written, sent, or kept to send later. 1: refused. 2: an error."
    parser.add_argument("tool", choices=["dbt"])
    words: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}

    add = parser.add_argument_group(
        "the project; what is left out is as the build had it"
    ).add_argument
    add("--project-dir", default=os.environ.get("DBT_PROJECT_DIR", "."), metavar="DIR")
    add("--profiles-dir", metavar="DIR")
    add("--profile", metavar="NAME")
    add("--target", "-t", metavar="NAME")
    add("--target-path", metavar="DIR")
    add("--vars", metavar="YAML", help="for a profile that calls var()")

    add = parser.add_argument_group("the run").add_argument
    add("--run", metavar="NAME", help="its name (default: the time)")
    add("--out", metavar="DIR", help="write a run folder (default: send it to BACKTRAIL_URL)")
    add("--healthy", action="store_true", help="later runs may be compared with this one")
    add("--environment", metavar="NAME", help="the run's namespace (default: the target's name)")
    add("--namespace", help="the datasets' namespace (default: the one that dbt-ol would use)")
    add("--code-version", metavar="TEXT", help="such as a commit")
    add("--hashed", **words, metavar="COLUMN", help="send these only as keyed hashes")
    add("--omit", **words, metavar="COLUMN", help="leave these out")
    add_wait(parser, WAIT)

    add = parser.add_argument_group("what it costs").add_argument
    add("--select", "-s", **words, metavar="MODEL", help="as in dbt: orders+, tag:x, path:y")
    add("--exclude", **words, metavar="MODEL")
    add("--period", nargs=2, type=day, metavar=("START", "END"), help="only START <= period < END")
    add(
        "--max-rows", type=int, default=MAX_ROWS, metavar="N", help="a model (default: %(default)s)"
    )
    add("--dry-run", action="store_true", help="print the keys and the SQL; read no rows")


def day(text: str) -> date:
    return date.fromisoformat(text)


def run(given: Namespace) -> int:
    if not 0 < given.max_rows <= ROWS_PER_FILE:
        raise BacktrailError(f"--max-rows must be from 1 to {ROWS_PER_FILE}.")
    if given.period and given.period[0] >= given.period[1]:
        raise BacktrailError(
            "--period needs an END after its START: END is the first day left out."
        )
    with needing_extra():
        from backtrail._capture.dbt import capture  # noqa: PLC0415
    try:
        with narrating():
            outcome = capture(given)
    except OSError as error:
        raise BacktrailError(f"Cannot write the run: {error}") from None
    if outcome == "written":
        print(
            f"Wrote {given.out}. Send it with `backtrail send`, or load it with `backtrail import`."
        )
    return 1 if outcome == "refused" else 0
