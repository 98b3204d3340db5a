"""`backtrail.Entities`."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Self
from uuid import UUID

from backtrail._errors import BacktrailError, Unreachable
from backtrail._record.fields import Moment, instant
from backtrail._send.batches import keep_batch, post_batch, send_batches
from backtrail._send.outbox import Outbox
from backtrail._send.sender import Outcome
from backtrail._server import Server

Id = str | int | UUID
Ref = tuple[str, Id]
Item = dict[str, object]

PER_BATCH = 1_000
WORST_FIRST: tuple[Outcome, ...] = ("failed", "refused", "kept", "accepted", "imported")

logger = logging.getLogger("backtrail")


class Entities:
    """Collects links, events and projection reports in a `with` block, and sends them at its end.

    A block that raises sends nothing, since a link can never be taken back. A wrong argument or
    setting raises `BacktrailError`. Disks and servers never do: see `outcome`.

    Args:
        url: The server. Default: `BACKTRAIL_URL`.
        token: Default: `BACKTRAIL_TOKEN`.
        wait: Seconds to allow each request, and for sending what earlier blocks had to keep.
    """

    outcome: Outcome | None = None

    def __init__(self, *, url: str | None = None, token: str | None = None, wait: float = 5):
        if not wait > 0:
            raise BacktrailError("The wait must be more than 0 seconds.")
        self._server, self._wait = Server.find(url, token), wait
        self._items: dict[str, list[Item]] | None = None

    def __enter__(self) -> Self:
        self._items, self.outcome = {"links": [], "events": [], "projections": []}, None
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        collected, self._items = self._items or {}, None
        if kind is None or (isinstance(error, SystemExit) and not error.code):
            outcomes = self._send(
                (route, items[start : start + PER_BATCH])
                for route, items in collected.items()
                for start in range(0, len(items), PER_BATCH)
            )
            self.outcome = min(outcomes, key=WORST_FIRST.index, default="imported")

    def link(
        self,
        source: Ref,
        target: Ref,
        relationship: str,
        *,
        source_version: Id | None = None,
        target_version: Id | None = None,
        transformation: str | None = None,
        rule_version: Id | None = None,
        run_id: Id | None = None,
        input_hash: str | None = None,
        output_hash: str | None = None,
        correlation_id: Id | None = None,
        at: Moment | None = None,
    ) -> None:
        """`target` was made from `source`. Each is a type and an id."""
        details = _texts(
            source_version=source_version,
            target_version=target_version,
            transformation=transformation,
            rule_version=rule_version,
            run_id=run_id,
            input_hash=input_hash,
            output_hash=output_hash,
            correlation_id=correlation_id,
        )
        ends = {"source": _ref("source", source), "target": _ref("target", target)}
        self._add("links", at, **ends, relationship=_text("relationship", relationship), **details)

    def event(
        self,
        event_id: Id,
        name: str,
        *,
        aggregate: Ref | None = None,
        aggregate_version: int | None = None,
        causation_id: Id | None = None,
        correlation_id: Id | None = None,
        at: Moment | None = None,
    ) -> None:
        """An event happened, and took its aggregate to this version."""
        stated = (aggregate, aggregate_version) != (None, None)
        self._add(
            "events",
            at,
            id=_text("event_id", event_id),
            name=_text("name", name),
            **(_versioned(aggregate, aggregate_version) if stated else {}),
            **_texts(causation_id=causation_id, correlation_id=correlation_id),
        )

    def applied(
        self,
        projection: str,
        event_id: Id,
        *,
        aggregate: Ref,
        aggregate_version: int,
        projection_version: int,
        handles: str | Iterable[str] = (),
        at: Moment | None = None,
    ) -> None:
        """A projection has applied an event. `handles` names those that it takes, if not all."""
        names = [handles] if isinstance(handles, str) else handles
        self._add(
            "projections",
            at,
            projection=_text("projection", projection),
            projection_version=_count("projection_version", projection_version),
            event_id=_text("event_id", event_id),
            handles=[_text("handles", name) for name in names],
            **_versioned(aggregate, aggregate_version),
        )

    def _add(self, route: str, at: Moment | None, /, **fields: object) -> None:
        if self._items is None:
            raise BacktrailError("Use this inside `with backtrail.Entities() as entities:`.")
        moment = datetime.now(UTC) if at is None else instant("at", at)
        self._items[route].append(fields | {"at": moment.isoformat()})

    def _send(self, batches: Iterable[tuple[str, list[Item]]]) -> list[Outcome]:
        own, outcomes = [], list[Outcome]()
        for route, items in batches:
            try:
                outbox = Outbox.of(self._server)
                own.append(keep_batch(outbox, route, items))
            except OSError as error:  # A container may have no home. Its server may still be up.
                outcomes.append(self._send_unkept(route, items, error))
        sent = send_batches(self._server, outbox, own, self._wait) if own else {}
        return outcomes + [sent.get(parcel.name, "accepted") for parcel in own]

    def _send_unkept(self, route: str, items: list[Item], why: OSError) -> Outcome:
        try:
            post_batch(self._server, route, items, self._wait)
        except (Unreachable, BacktrailError) as error:
            problem = "A batch of %s is lost: not sent (%s), nor kept. Set BACKTRAIL_OUTBOX: %s"
            logger.error(problem, route, error, why)
            return "failed"
        return "imported"


def _text(what: str, given: object) -> str:
    text = str(int(given) if isinstance(given, float) and given.is_integer() else given)
    if given is None or given != given or not text.strip():  # NaN is not equal to itself.
        raise BacktrailError(f"{what} may not be empty.")
    return text


def _texts(**given: object) -> dict[str, str]:
    return {name: _text(name, value) for name, value in given.items() if value not in (None, "")}


def _count(what: str, given: object) -> int:
    if not (digits := _text(what, given)).isdecimal():
        raise BacktrailError(f"{what} must be a whole number, and not below 0; not {given!r}.")
    return int(digits)


def _ref(what: str, given: object) -> dict[str, str]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise BacktrailError(f'{what} is a type and an id, such as ("order", 7); not {given!r}.')
    return {"type": _text(f"{what}'s type", given[0]), "id": _text(f"{what}'s id", given[1])}


def _versioned(aggregate: object, version: object) -> Item:
    return {
        "aggregate": _ref("aggregate", aggregate),
        "aggregate_version": _count("aggregate_version", version),
    }
