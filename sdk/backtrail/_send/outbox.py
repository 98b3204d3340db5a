"""Zipped runs and JSON batches that the server has yet to confirm. Jobs share it without a lock."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Self

from backtrail._errors import BacktrailError
from backtrail._server import Server


@dataclass(frozen=True)
class Parcel:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def receipt(self) -> str | None:
        """The import's id, once the server has taken the upload."""
        with suppress(OSError):
            return self.path.with_suffix(".id").read_text() or None
        return None

    def note(self, receipt: str) -> None:
        with suppress(OSError):  # Without it the run is sent again, which changes nothing.
            self.path.with_suffix(".id").write_text(receipt)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".id").unlink(missing_ok=True)

    def set_aside(self, reason: str) -> Path:
        """It would be refused for ever, and it may be the only copy."""
        kept = self.path.parent / "refused" / self.path.name
        kept.parent.mkdir(exist_ok=True)
        kept.with_suffix(".txt").write_text(f"{reason}\n", encoding="utf-8")
        self.path.replace(kept)
        self.remove()
        return kept


@dataclass(frozen=True)
class Outbox:
    folder: Path

    @classmethod
    def of(cls, server: Server) -> Self:
        """One for each server, so that no run goes to a server that it was not meant for."""
        try:
            root = os.environ.get("BACKTRAIL_OUTBOX") or Path(
                os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "backtrail/outbox"
            )
        except RuntimeError as error:
            raise OSError(error) from None
        return cls(Path(root, hashlib.sha256(server.url.encode()).hexdigest()[:12]))

    def parcels(self, suffix: str = ".zip") -> list[Parcel]:
        """Oldest first."""
        return [Parcel(path) for path in sorted(self.folder.glob(f"*{suffix}"))]

    def add(self, run: Path) -> Parcel:
        """Takes a run folder or a zip of one."""
        return self.put(".zip", lambda file: (_zip if run.is_dir() else _copy)(run, file))

    def put(self, suffix: str, write: Callable[[IO[bytes]], str]) -> Parcel:
        """`write` returns a label. Nobody sees the parcel until it is whole, and on disk."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-"
        handle, name = tempfile.mkstemp(dir=self.folder, prefix=stamp, suffix=".draft")
        draft = Path(name)
        try:
            with os.fdopen(handle, "w+b") as file:
                label = write(file)
                file.flush()
                os.fsync(handle)
            label = re.sub(r"[^A-Za-z0-9_]+", "-", label)[:100]
            return Parcel(draft.replace(self.folder / f"{draft.stem}-{label}{suffix}"))
        finally:
            draft.unlink(missing_ok=True)


def _copy(run: Path, into: IO[bytes]) -> str:
    if not zipfile.is_zipfile(run):
        raise BacktrailError(f"{run} is neither a run folder nor a zip.")
    with run.open("rb") as file:
        shutil.copyfileobj(file, into)
    return run.stem


def _zip(run: Path, into: IO[bytes]) -> str:
    """Only what run.json names: the folder may hold files that were never meant to leave it."""
    try:
        manifest = json.loads((run / "run.json").read_bytes())
        label, stages = f"{manifest['pipeline']}-{manifest['run']}", manifest["stages"]
        links = [via.get("links") for stage in stages for via in stage.get("inputs") or []]
        named = "run.json", manifest.get("exceptions"), *(stage["rows"] for stage in stages), *links
        files = {Path(name) for name in named if name}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BacktrailError(f"Cannot read {run / 'run.json'}: {error!r}") from None
    with zipfile.ZipFile(
        into, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for file in sorted(files):
            path = (run / file).resolve()
            if not (path.is_relative_to(run.resolve()) and path.is_file()):
                raise BacktrailError(f"run.json names {str(file)!r}, which is no file in {run}.")
            archive.write(path, file.as_posix())
    return label
