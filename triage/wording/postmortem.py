"""An incident's report as Markdown."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from lineage_core.wording import printable

Json = dict[str, Any]

# Besides formatting, these make links, mentions, emoji and mathematics somewhere.
_SPECIAL = re.compile(r"[\\`*\[\]|~#$@!]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.")
_TABLES = {
    "Affected outputs": (
        "affected_outputs",
        "namespace dataset version certainty replaced owner criticality last_good_version "
        "fingerprint",
    ),
    "Served values": ("served_values", "dataset version touched unknown untouched"),
    "Root sources": ("root_sources", "namespace dataset version"),
    "Orphan roots": ("orphan_roots", "namespace dataset version"),
    "What changed upstream": ("upstream_changes", "at dataset kind text"),
    "Pauses": ("pauses", "dataset paused_at seen_at resumed_at published_anyway"),
    "Replay": ("replay", "job dataset interval done ticked_by"),
    "Timeline": ("timeline", "at actor text reason"),
}


def markdown(report: Json) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Json) -> Iterator[str]:
    incident = report["incident"]
    yield f"# Incident {incident['id']}: {escaped(incident['title'])}"
    yield f"**Summary:** {escaped(report['summary'])}"
    facts = {name: value for name, value in incident.items() if name not in ("id", "title")}
    facts["graph_is_acyclic"] = report["acyclic"]
    yield "\n".join(f"- {_heading(name)}: {escaped(value)}" for name, value in facts.items())
    for gap in report["gaps"]:
        yield f"**Incomplete:** {escaped(gap['message'])}"
    yield "## Cause"
    yield _table(report["cause"], ["kind", "namespace", "text", "trace"])
    for heading, (field, columns) in _TABLES.items():
        yield f"## {heading}"
        yield _table(report[field], columns.split())
    last = report["timeline"][-1]
    yield f"Audit entry {last['number']} has the digest `{last['digest']}`."


def _table(rows: Sequence[Json], columns: Sequence[str]) -> str:
    shown = [column for column in columns if any(row[column] not in (None, "") for row in rows)]
    lines = [map(_heading, shown), ["---"] * len(shown)]
    lines += ([escaped(row[column]) for column in shown] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else "None."


def _heading(field: str) -> str:
    return {"text": "What"}.get(field, field.replace("_", " ").capitalize())


def escaped(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return f"{value['start']} to {value['end']}"
    text = printable(" ".join(("" if value is None else str(value)).split())) or "\N{EN DASH}"
    return _SPECIAL.sub(lambda found: f"\\{found[0]}", html.escape(text, quote=False))
