"""The SDK's reader, with the server's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import backtrail
from backtrail._columns import reading
from backtrail._columns.document import Document
from graphs.analysis.emitting import event_of
from graphs.analysis.portable import Portable
from graphs.intake.loose import Loose
from graphs.intake.openlineage.derivations import derivation_of
from graphs.intake.openlineage.events import read_envelope
from graphs.intake.scrub import scrubbed
from graphs.models import Event
from lineage_core import limits
from lineage_core.errors import BacktrailError, TooLarge

_SNIFFED = 64 * 1024


class BadDocument(BacktrailError):
    code = "bad_document"


def document_in(source: bytes | Path, *, table: str = "") -> Document:
    with _as_ours():
        found = reading.load(source) if isinstance(source, Path) else reading.parse(source)
        found = found.naming_output(table)
    if not found.made:
        raise BadDocument("It describes no table: no node is a target, and no edge leads to one.")
    if len(found.nodes) > limits.EVENTS_PER_BATCH:
        raise TooLarge(f"A document may hold {limits.EVENTS_PER_BATCH:,} nodes.")
    return found


def is_document(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return reading.seems_one(file.read(_SNIFFED))
    except OSError:
        return False


def as_kept(made: Portable) -> Portable:
    """As the record would hold it, less its passwords, so that it can be compared with that."""
    told = event_of(made)
    try:
        [output] = read_envelope(kept := Event.parse(scrubbed(told)), "").outputs
    except BacktrailError as error:
        raise BadDocument(f"{made.dataset.name[:80]!r} cannot be recorded. {error}") from None
    if kept == told:
        return made
    derivation = derivation_of(output.name, output.facets)
    version = Loose(output.facets)["version"]["datasetVersion"].text
    return replace(made, dataset=output.name, version=version, derivation=derivation)


@contextmanager
def _as_ours() -> Iterator[None]:
    try:
        yield
    except backtrail.BacktrailError as error:
        raise BadDocument(str(error)) from None
