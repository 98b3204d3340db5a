"""Empties the outbox. A run leaves it only when the server has imported or refused it."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal, TypeVar

from backtrail._errors import BacktrailError, Refused, Unreachable
from backtrail._send.outbox import Outbox, Parcel
from backtrail._server import Server
from backtrail._text import plain

Outcome = Literal["written", "imported", "accepted", "kept", "refused", "failed"]
WAIT = 30.0
TIMEOUT = 30.0  # The server answers an upload only when it has stored all of it.
PAUSES = (0.5, 1.0, 2.0)
PIECE = 2**18
FAULTS_OF_THE_RUN = (400, 413)
T = TypeVar("T")

logger = logging.getLogger("backtrail")


def send(server: Server, outbox: Outbox, wait: float) -> dict[str, Outcome]:
    """What became of each parcel, by its name."""
    deadline = time.monotonic() + wait
    return deliver_each(
        "Runs", outbox.parcels(), lambda parcel: _Delivery(server, parcel, deadline).outcome()
    )


def deliver_each(
    what: str, parcels: Collection[Parcel], deliver: Callable[[Parcel], Outcome]
) -> dict[str, Outcome]:
    """Once the server or the disk fails, the rest are kept."""
    outcomes: dict[str, Outcome] = {parcel.name: "kept" for parcel in parcels}
    for parcel in parcels:
        try:
            outcomes[parcel.name] = deliver(parcel)
        except FileNotFoundError:  # Another job has dealt with it, and reports on it.
            del outcomes[parcel.name]
        except (Unreachable, BacktrailError, OSError) as error:
            logger.warning(
                "Cannot send (%s). %s kept in %s: %d. The next, or `backtrail send`, sends them.",
                str(error).rstrip("."),
                what,
                parcel.path.parent,
                list(outcomes.values()).count("kept"),
            )
            break
    return outcomes


class _Delivery:
    def __init__(self, server: Server, parcel: Parcel, deadline: float) -> None:
        self._server, self._parcel, self._deadline = server, parcel, deadline
        self._label = parcel.name.split("-", 2)[-1]

    def outcome(self) -> Outcome:
        try:
            state = self._follow(self._earlier() or self._retried(self._upload))
        except Refused as error:
            if error.status not in FAULTS_OF_THE_RUN:
                raise
            return self._refuse(str(error))
        if state["status"] == "failed":
            problem = state.get("error")
            return self._refuse(
                str(problem.get("message") if isinstance(problem, dict) else problem)
            )
        if state["status"] == "done":
            self._parcel.remove()
            logger.info("Imported %s.", self._label)
            return "imported"
        logger.info("The server has %s, and is still importing it.", self._label)
        return "accepted"

    def _earlier(self) -> dict[str, Any] | None:
        try:
            return self._ask(receipt) if (receipt := self._parcel.receipt) else None
        except Refused as error:
            if error.status != 404:  # A server that was restored from a backup has forgotten it.
                raise
        return None

    def _upload(self) -> dict[str, Any]:
        size = self._parcel.path.stat().st_size
        reply = self._server.upload("imports", self._pieces(size), size=size, timeout=TIMEOUT)
        state = self._checked(reply)
        self._parcel.note(state["id"])
        return state

    def _pieces(self, size: int) -> Iterator[bytes]:
        with self._parcel.path.open("rb") as file:
            told = 0
            while piece := file.read(PIECE):
                yield piece
                if (tenths := file.tell() * 10 // size) > told:
                    told = tenths
                    logger.info("Sending %s: %d%% of %.1f MB", self._label, told * 10, size / 2**20)

    def _follow(self, state: dict[str, Any]) -> dict[str, Any]:
        pause, told = 0.05, None
        while state["status"] in ("queued", "running") and time.monotonic() < self._deadline:
            time.sleep(pause := min(pause * 1.5, 2))
            state = self._ask(state["id"])
            if (step := (state.get("progress") or {}).get("step")) and step != told:
                logger.info("Importing %s: %s", self._label, plain(str(told := step)))
        return state

    def _ask(self, receipt: str) -> dict[str, Any]:
        route = f"imports/{receipt}"
        return self._checked(self._retried(lambda: self._server.get(route, timeout=TIMEOUT)))

    def _retried(self, request: Callable[[], T]) -> T:
        for pause in PAUSES:
            try:
                return request()
            except Unreachable as error:
                pause = max(pause, error.retry_after)
                if time.monotonic() + pause > self._deadline:
                    raise
                logger.info("No answer from %s. Trying again.", error)
                time.sleep(pause)
        return request()

    def _checked(self, reply: object) -> dict[str, Any]:
        if not (
            isinstance(reply, dict)
            and re.fullmatch(r"[0-9a-f-]+", str(reply.get("id")))
            and reply.get("status") in ("queued", "running", "done", "failed")
        ):
            raise BacktrailError(f"The reply from {self._server.url} is not Backtrail's.")
        return reply

    def _refuse(self, reason: str) -> Outcome:
        kept = self._parcel.set_aside(reason)
        logger.error("%s was refused: %s It is kept as %s", self._label, plain(reason), kept)
        return "refused"
