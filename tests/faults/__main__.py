"""`make faults`: run every trial and write the table. Given words, run only the rows with them."""

import os
import platform
import re
import sys
import time
from datetime import UTC, datetime

from tests.faults.suite import run_all
from tests.faults.trials import TRIALS
from tests.support.servers import ROOT

PAGE = ROOT / "docs/operations/faults.md"
HEAD = """\
| Fault | During | Database | The client saw | Resumed, s | Result |
|---|---|---|---|--:|---|"""


def row(trial, outcome):
    saw = "; ".join(outcome.notes)
    cells = [
        trial.fault,
        trial.during,
        trial.database,
        saw[:1].upper() + saw[1:],
        "" if outcome.seconds is None else f"{outcome.seconds:.1f}",
        f"**Failed.** {outcome.failure}" if outcome.failure else "Passed",
    ]
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"


def main(words):
    trials = [t for t in TRIALS if not words or any(word in str(t) for word in words)]
    if not trials:
        sys.exit("No row has those words.")
    began, rows, failed = time.monotonic(), [], 0
    for trial, outcome in run_all(trials):
        rows.append(row(trial, outcome))
        failed += bool(outcome.failure)
        print(rows[-1], flush=True)
        print(outcome.details, end="", file=sys.stderr)
    summary = (
        f"{len(rows) - failed} of {len(rows)} passed on {datetime.now(UTC):%Y-%m-%d}, in "
        f"{(time.monotonic() - began) / 60:.0f} minutes on {os.cpu_count()} cores "
        f"({platform.system()}, {platform.machine()})."
    )
    print(summary)
    if not words:
        prose, heading, _ = re.split(r"(## Results\n)", PAGE.read_text())
        PAGE.write_text("\n".join([prose + heading, summary, "", HEAD, *rows, ""]))
    return bool(failed)


sys.exit(main(sys.argv[1:]))
