"""Checks events and stores them. Folding comes later, so that a producer never waits for it."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from graphs.intake.openlineage.confining import confined_event
from graphs.intake.openlineage.events import BadEvent, read_envelope
from graphs.intake.scrub import scrubbed, without_secrets
from graphs.models import Event, Rejection
from graphs.services.events import events_store, rejections_store
from lineage_core import limits
from lineage_core.errors import BacktrailError, TooLarge
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.nesting import TooDeep, check_breadth

_EXCERPT = 2_000


@dataclass
class Receipt:
    received: int = 0
    new: int = 0
    refused: dict[int, BacktrailError] = field(default_factory=dict)
    """By position among those received."""


def receive(documents: Iterable[object], *, sender: str, limit: Limit = UNLIMITED) -> Receipt:
    """Each event stands alone: the usable ones are on disk when this returns."""
    receipt, events = Receipt(), []
    rejections: list[Rejection] = []
    for receipt.received, document in enumerate(documents, 1):
        body = b""
        try:
            body = scrubbed(document)
            if limit:
                kept, losses = confined_event(Event.parse(body), limit)
                rejections += (rejection(loss, b"", sender) for loss in losses)
                body = scrubbed(kept)
            events.append(event_in(body, sender))
        except BacktrailError as error:
            receipt.refused[receipt.received - 1] = error
            rejections.append(rejection(error, body, sender))
    receipt.new = events_store(events)
    rejections_store(rejections)
    return receipt


def parse(body: bytes) -> object:
    """Malformed bytes in one string should not cost a whole event."""
    try:
        text = body.decode(json.detect_encoding(body), "replace")
        check_breadth(text)
        # Other threads, such as the gate's, get a turn only when the parser calls into Python.
        return json.loads(text, strict=False, object_hook=lambda found: found)
    except RecursionError:
        raise TooDeep from None
    except ValueError as error:
        raise BacktrailError(f"It is not JSON: {error}.") from None


def as_batch(document: object) -> list[object]:
    if not isinstance(document, list):
        raise BadEvent("The batch", "it must be a JSON array of events.")
    if len(document) > limits.EVENTS_PER_BATCH:
        raise TooLarge(f"A batch may hold {limits.EVENTS_PER_BATCH:,} events.")
    return document


@contextmanager
def noting_refusal(body: bytes, sender: str) -> Iterator[None]:
    """For what fails before there are any events to speak of."""
    try:
        yield
    except BacktrailError as error:
        rejections_store([rejection(error, body, sender)])
        raise


def rejection(error: BacktrailError, body: bytes, sender: str) -> Rejection:
    # Passwords go before the cut, which might otherwise leave half of one unrecognised.
    text = without_secrets(body[: 2 * _EXCERPT].decode(errors="replace"))
    excerpt = text[:_EXCERPT].replace("\0", "\N{SYMBOL FOR NULL}")
    digest = hashlib.sha256(f"{sender}\n{error.message}\n{excerpt}".encode()).hexdigest()
    return Rejection(digest=digest, sender=sender, reason=error.message, excerpt=excerpt)


def event_in(body: bytes, sender: str) -> Event:
    """Unsaved, from a scrubbed body."""
    if len(body) > limits.EVENT_BYTES:
        raise TooLarge(f"An event may hold {limits.EVENT_BYTES // limits.MB} MB.")
    envelope = read_envelope(Event.parse(body), hashlib.sha256(body).hexdigest())
    return Event(
        digest=envelope.digest,
        run_id=envelope.run_id,
        kind=envelope.kind,
        subject=envelope.subject.name.name,
        at=envelope.at,
        sender=sender,
        size=len(body),
        body=zlib.compress(body, 1),
    )
