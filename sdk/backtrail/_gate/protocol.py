"""The gate's requests and replies. A reply that is in any way doubtful is refused whole."""

import glob
import json
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from backtrail._errors import BacktrailError
from backtrail._gate.answers import Answer, Name, Pause
from backtrail._gate.options import Options
from backtrail._server import Server

BATCH_NAMES = 1_000
BATCH_BYTES = 900_000  # The server's limit on a body, less room for passes and a reason.


def batches(names: Sequence[Name], options: Options) -> Iterator[list[Name]]:
    batch: list[Name] = []
    size = 0
    for name in names:
        length = len(json.dumps(_entry(name, options))) + len(", ")
        if batch and (len(batch) == BATCH_NAMES or size + length > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += length
    if batch:
        yield batch


def request(server: Server, names: Sequence[Name], options: Options) -> list[Answer]:
    extras = {"passes": options.passes, "override": options.override, "log_only": options.log_only}
    body = {"datasets": [_entry(name, options) for name in names]} | {
        k: v for k, v in extras.items() if v
    }
    reply = server.post("gate", body, timeout=options.timeout)
    try:
        results = _field(reply, "results", list)
        if len(results) != len(names):
            raise ValueError(f"it has {len(results)} results for {len(names)} datasets")
        return [parse(result, name) for result, name in zip(results, names, strict=True)]
    except ValueError as error:
        raise BacktrailError(f"The reply from {server.url} is not the gate's: {error}.") from None


def _entry(name: Name, options: Options) -> dict[str, object]:
    return name._asdict() | ({"read_only": True} if name in options.read_only else {})


def parse(result: object, name: Name) -> Answer:
    echo = Name(_field(result, "namespace", str), _field(result, "dataset", str))
    if not all(map(_echoes, echo, name)):
        raise ValueError("it answers for another dataset")
    is_open = _field(result, "open", bool)
    pauses = tuple(map(_pause, _field(result, "pauses", list)))
    if is_open and not all(pause.let_through for pause in pauses):
        raise ValueError("it calls a held dataset open")
    known = _field(result, "known", bool)
    return Answer(
        namespace=echo.namespace, dataset=echo.dataset, open=is_open, known=known, pauses=pauses
    )


def _echoes(echo: str, asked: str) -> bool:
    """The server blanks a password in a name."""
    return echo == asked or fnmatchcase(asked, glob.escape(echo).replace("[*]" * 3, "?*"))


def _pause(pause: Any) -> Pause:
    incident = _field(pause, "incident", int)
    text = {key: str(pause.get(key) or "") for key in ("title", "url", "reason", "by", "since")}
    let_through = _field(pause, "let_through", str) if pause.get("let_through") else None
    return Pause(incident=incident, let_through=let_through, **text)


def _field(holder: object, key: str, kind: type) -> Any:
    if not isinstance(holder, dict) or type(holder.get(key)) is not kind:
        raise ValueError(f"`{key}` is missing or malformed")
    return holder[key]
