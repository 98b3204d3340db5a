"""The last answer for each server and dataset, in a file of its own so that jobs need no lock."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from backtrail._gate.answers import Answer, Name
from backtrail._gate.protocol import parse

NO_HOME = RuntimeError  # What `Path.home` raises for a container's nameless user.


def remember(url: str, name: Name, answer: Answer) -> bool:
    """Says whether it could. A pass or an override was for one run, so it is not kept."""
    kept = {
        "namespace": answer.namespace,
        "dataset": answer.dataset,
        "open": answer.open and not answer.pauses,
        "known": answer.known,
        "pauses": [asdict(pause) | {"let_through": None} for pause in answer.pauses],
        "at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    try:
        path = _path(url, name)
        # Removed first: on a full disk, an old "open" must not outlive the news of a pause.
        if not kept["open"]:
            path.unlink(missing_ok=True)
        _write(path, json.dumps(kept))
    except (OSError, NO_HOME):
        return False
    return True


def recall(url: str, name: Name) -> tuple[Answer, datetime] | None:
    with suppress(OSError, NO_HOME, ValueError, KeyError, TypeError):
        path = _path(url, name)
        # Where the answer cannot be replaced, a later one may have been lost.
        if os.access(path.parent, os.W_OK):
            kept = json.loads(path.read_bytes())
            return parse(kept, name), datetime.fromisoformat(kept["at"])
    return None


def _path(url: str, name: Name) -> Path:
    folder = os.environ.get("BACKTRAIL_CACHE") or Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "backtrail"
    )
    digest = hashlib.sha256(json.dumps([url, *name]).encode()).hexdigest()
    return Path(folder, "gate", f"{digest}.json")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "w") as file:
            file.write(text)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
