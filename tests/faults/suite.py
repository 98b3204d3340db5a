"""Runs trials side by side, each in a process of its own. As a program, it is that process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from tests.faults.client import Client
from tests.faults.rig import Rig
from tests.faults.scenarios import RESUME_SECONDS, Seen
from tests.faults.seed import sow
from tests.faults.trials import TRIALS
from tests.support.servers import ROOT

TRIAL_SECONDS = 280
_AT_ONCE = min(2 * (os.cpu_count() or 1), 8)  # Much of a trial is waiting for a lease to end.


@dataclass
class Outcome:
    notes: list[str]
    seconds: float | None
    failure: str = ""
    details: str = ""


def run_all(trials, at_once=_AT_ONCE):
    """Yields each with its outcome, in order."""
    with tempfile.TemporaryDirectory() as seeds, ThreadPoolExecutor(at_once) as pool:
        list(pool.map(lambda name: sow(name, Path(seeds, name)), {t.database for t in trials}))
        outcomes = pool.map(lambda trial: _apart(trial, Path(seeds, trial.database)), trials)
        yield from zip(trials, outcomes, strict=True)


def _apart(trial, seed):
    command = [sys.executable, "-m", __name__, str(TRIALS.index(trial)), seed]
    if trial.small:
        as_oneself = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        command = ["unshare", "--mount", *as_oneself, *command]
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    except FileNotFoundError:
        return Outcome([], None, "A small disk needs Linux's `unshare`")
    if done.returncode:
        return Outcome([], None, "The trial could not be run", done.stderr)
    return Outcome(**json.loads(done.stdout))


def _here(trial, seed):
    seen = Seen()
    with Rig(trial.database, seed, trial.small) as rig:
        signal.alarm(TRIAL_SECONDS)
        try:
            with Client(rig.set_up().start()) as client:
                trial.run(rig, client, seen)
            assert (seen.seconds or 0) < RESUME_SECONDS, "The work took over a minute to resume"
        except Exception as error:
            failure = str(error).partition("\n")[0] or type(error).__name__
            return Outcome(
                **asdict(seen), failure=failure, details=traceback.format_exc() + rig.logs()
            )
        finally:
            signal.alarm(0)
    return Outcome(**asdict(seen))


def _give_up(*_):
    raise TimeoutError(f"The trial took over {TRIAL_SECONDS} s")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, _give_up)
    print(json.dumps(asdict(_here(TRIALS[int(sys.argv[1])], Path(sys.argv[2])))))
