"""Batches of links, events and reports in the outbox. Each may be sent twice, in any order."""

import json
import logging
import math
import time
from collections.abc import Sequence
from typing import IO

from backtrail._errors import BacktrailError, Refused
from backtrail._send.outbox import Outbox, Parcel
from backtrail._send.sender import TIMEOUT, Outcome, deliver_each
from backtrail._server import Server

SUFFIX = ".json"
FAULTS_OF_THE_BATCH = (400, 409, 413)

logger = logging.getLogger("backtrail")


def keep_batch(outbox: Outbox, kind: str, items: Sequence[object]) -> Parcel:
    def write(file: IO[bytes]) -> str:
        file.write(json.dumps(items).encode())
        return kind

    return outbox.put(SUFFIX, write)


def post_batch(server: Server, kind: str, items: Sequence[object], wait: float) -> None:
    reply = server.post(f"entities/{kind}", items, timeout=min(wait, TIMEOUT))
    if not isinstance(reply, dict) or reply.get("received") != len(items):
        raise BacktrailError(f"The reply from {server.url} is not Backtrail's.")


def send_batches(
    server: Server, outbox: Outbox, own: Sequence[Parcel] = (), wait: float = math.inf
) -> dict[str, Outcome]:
    """The caller's own first; then, for as long as `wait` lasts, what others have left."""
    parcels, deadline = dict.fromkeys([*own, *outbox.parcels(SUFFIX)]), time.monotonic() + wait

    def deliver(parcel: Parcel) -> Outcome:
        is_due = parcel in own or time.monotonic() <= deadline
        return _deliver(server, parcel, wait) if is_due else "kept"

    return deliver_each("Batches", parcels, deliver)


def _deliver(server: Server, parcel: Parcel, wait: float) -> Outcome:
    kind = parcel.name.rpartition("-")[2]
    try:
        post_batch(server, kind, json.loads(parcel.path.read_bytes()), wait)
    except (Refused, ValueError) as error:
        if isinstance(error, Refused) and error.status not in FAULTS_OF_THE_BATCH:
            raise
        kept = parcel.set_aside(str(error))
        logger.error("A batch of %s was refused: %s It is kept as %s", kind, error, kept)
        return "refused"
    parcel.remove()
    return "imported"
