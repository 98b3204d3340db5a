"""Where a finished run goes: into a folder, or to the server by way of the outbox."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from backtrail._errors import BacktrailError
from backtrail._record.writer import MANIFEST, OUR_FILES
from backtrail._send.outbox import Outbox
from backtrail._send.sender import Outcome, send
from backtrail._server import Server

Write = Callable[[Path], None]


@dataclass(frozen=True)
class ToFolder:
    path: Path

    def __post_init__(self) -> None:
        with suppress(OSError):  # The disk's troubles are reported when the run is written.
            if self.path.is_file():
                raise BacktrailError(f"{self.path} is a file, and a run needs a folder.")
            if (self.path / MANIFEST).exists() and not self._earlier():
                raise BacktrailError(f"{self.path} holds a run that the SDK did not write.")

    def deliver(self, write: Write) -> Outcome:
        """An earlier run stays until this one is whole, and no run.json ever names a mix."""
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".") as draft:
            write(Path(draft))
            for file in (self.path / MANIFEST, *self._earlier()):
                file.unlink(missing_ok=True)
            for file in sorted(Path(draft).iterdir(), key=lambda file: file.name == MANIFEST):
                file.replace(self.path / file.name)
        return "written"

    def _earlier(self) -> list[Path]:
        return [file for file in self.path.iterdir() if OUR_FILES.fullmatch(file.name)]


@dataclass(frozen=True)
class ToServer:
    server: Server
    wait: float

    def deliver(self, write: Write) -> Outcome:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as spare:
            write(Path(folder))
            try:
                outbox = Outbox.of(self.server)
                parcel = outbox.add(Path(folder))
            except OSError as error:  # A container may have no home. Its server may still be up.
                outbox = Outbox(Path(spare))
                parcel = outbox.add(Path(folder))
                outcome = send(self.server, outbox, self.wait)[parcel.name]
                if outcome == "kept":
                    raise OSError(
                        f"it cannot be kept either. Set BACKTRAIL_OUTBOX: {error}"
                    ) from None
                return outcome
        return send(self.server, outbox, self.wait).get(parcel.name, "accepted")


def destination(
    out: str | PathLike[str] | None, url: str | None, token: str | None, wait: float
) -> ToFolder | ToServer:
    if not wait >= 0:
        raise BacktrailError("The wait must be 0 seconds or more.")
    if out is not None:
        return ToFolder(Path(out).absolute())
    try:
        return ToServer(Server.find(url, token), wait)
    except BacktrailError as error:
        raise BacktrailError(f"{error} Or name a folder to write the run to.") from None
