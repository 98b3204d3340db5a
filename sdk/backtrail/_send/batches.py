"""Batches of links, events and reports in the outbox. Each may be sent twice, in any order."""

import json
import logging
import math
import time
from collections.abc import Sequence
from typing import IO

from backtrail._errors import BacktrailError, Refused, Unreachable
from backtrail._send.outbox import Outbox, Parcel
from backtrail._send.sender import TIMEOUT, Outcome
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
    outcomes: dict[str, Outcome] = {parcel.name: "kept" for parcel in parcels}
    try:
        for parcel in parcels:
            if parcel not in own and time.monotonic() > deadline:
                break
            try:
                outcomes[parcel.name] = _deliver(server, parcel, wait)
            except FileNotFoundError:  # Another job has dealt with it, and reports on it.
                del outcomes[parcel.name]
    except (Unreachable, BacktrailError, OSError) as error:
        logger.warning(
            "Cannot send (%s). Batches kept in %s: %d. The next, or `backtrail send`, sends them.",
            str(error).rstrip("."),
            outbox.folder,
            list(outcomes.values()).count("kept"),
        )
    return outcomes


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
