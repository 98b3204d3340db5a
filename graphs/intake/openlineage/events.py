"""An event's envelope: the little that must be right for it to be of any use."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from graphs.analysis import names
from graphs.analysis.names import Name
from graphs.intake.loose import Loose
from lineage_core import limits
from lineage_core.errors import BacktrailError, TooLarge

RUN_KINDS = ("START", "RUNNING", "OTHER", "COMPLETE", "ABORT", "FAIL")
"""Each outranks those before it."""

_FIRST_YEAR = 1970

Facets = dict[str, Any]


class BadEvent(BacktrailError):
    code = "bad_event"

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}", field=field)


@dataclass(frozen=True)
class Mention:
    """A job or dataset as one event gives it. Input and output facets are among the others."""

    name: Name
    facets: Facets = field(default_factory=dict)


@dataclass(frozen=True)
class Envelope:
    digest: str
    kind: str
    at: datetime
    lacks_offset: bool
    subject: Mention
    """The job; in a dataset event, the dataset."""
    run_id: str = ""
    run_facets: Facets = field(default_factory=dict)
    inputs: list[Mention] = field(default_factory=list)
    outputs: list[Mention] = field(default_factory=list)

    @property
    def stamp(self) -> str:
        """Sorts events into one order, whichever way they arrived."""
        rank = RUN_KINDS.index(self.kind) if self.run_id else 0
        return f"{self.at.isoformat(timespec='microseconds')} {rank} {self.digest[:16]}"


def read_envelope(document: object, digest: str) -> Envelope:
    if not isinstance(document, dict):
        hint = " Send a list to /api/v1/lineage/batch." if isinstance(document, list) else ""
        raise BadEvent("The event", f"it must be a JSON object.{hint}")
    event = Loose(document)
    time = event["eventTime"]
    if time.moment is None:
        problem = f"{time.as_shown[:80]!r} is not a time" if time else "it is missing. Give a time"
        raise BadEvent("eventTime", f"{problem} like 2026-03-08T02:00:00Z.")
    if time.moment.year < _FIRST_YEAR:
        raise BadEvent("eventTime", f"{time.as_shown[:80]!r} is before {_FIRST_YEAR}. Was it set?")
    if event["dataset"] and not event["job"] and not event["run"]:
        subject = _mention(event["dataset"], "dataset")
        return Envelope(digest, "DATASET", time.moment, time.lacks_offset, subject)
    envelope = Envelope(
        digest=digest,
        kind=_kind(event["eventType"]) if event["run"] else "JOB",
        at=time.moment,
        lacks_offset=time.lacks_offset,
        run_id=_run_id(event["run"]["runId"]) if event["run"] else "",
        subject=_mention(event["job"], "job"),
        run_facets=_facets(event["run"]),
        inputs=_mentions(event["inputs"], "inputs"),
        outputs=_mentions(event["outputs"], "outputs"),
    )
    most = limits.EDGES_PER_EVENT if envelope.run_id else limits.EDGES_PER_DECLARATION
    if len(envelope.inputs) * len(envelope.outputs) > most:
        raise TooLarge(f"Its inputs times its outputs are over the limit of {most:,}.")
    return envelope


def _kind(given: Loose) -> str:
    kind = given.as_shown.strip().upper() if given else ""
    if kind and kind not in RUN_KINDS:
        raise BadEvent(
            "eventType", f"{given.as_shown[:80]!r} is not one of {', '.join(RUN_KINDS)}."
        )
    return kind or "OTHER"


def _run_id(given: Loose) -> str:
    return names.run_id(_text(given, "run.runId", limits.RUN_ID_LENGTH).strip())


def _mentions(given: Loose, path: str) -> list[Mention]:
    items = given.value if isinstance(given.value, list) else [given.value]
    if len(items) > limits.DATASETS_PER_EVENT:
        raise TooLarge(f"{path}: over the limit of {limits.DATASETS_PER_EVENT:,} datasets.")
    return [_mention(item, f"{path}[{i}]") for i, item in enumerate(map(Loose, items)) if item]


def _mention(given: Loose, path: str) -> Mention:
    if not isinstance(given.value, dict):
        raise BadEvent(path, "it must be an object with a namespace and a name.")
    parts = (_text(given[p], f"{path}.{p}", limits.LONG_NAME_LENGTH) for p in Name._fields)
    return Mention(Name(*parts), _facets(given))


def _text(given: Loose, path: str, limit: int) -> str:
    if not given.text.strip():
        raise BadEvent(path, "it is missing, empty or not text.")
    if len(given.text) > limit:
        raise BadEvent(path, f"it is over the limit of {limit:,} characters.")
    return given.text


def _facets(given: Loose) -> Facets:
    """A deleted facet is None."""
    return {
        name: None if facet["_deleted"].flag else facet.value
        for group in ("facets", "inputFacets", "outputFacets")
        for name, facet in given[group].items()
        if isinstance(facet.value, dict)
    }
