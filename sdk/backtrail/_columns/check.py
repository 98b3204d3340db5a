"""The outcome of a check, as the JSON that the command prints and the server answers."""

from collections.abc import Iterator, Sequence
from typing import Any

from backtrail._columns.diff import Change, diff
from backtrail._columns.document import Document
from backtrail._columns.graph import Column, Graph, How

Report = dict[str, Any]


def check(old: Document, new: Document) -> Report:
    unchecked = [*gaps_in(old, "the old document"), *gaps_in(new, "the new document")]
    return report(old.graph, new.graph, unchecked)


def report(
    old: Graph[str], new: Graph[str], unchecked: Sequence[str], notes: Sequence[str] = ()
) -> Report:
    """`unchecked` says what could not be compared. With any, nothing is called safe."""
    changes = diff(old, new, compared=lambda how: (how.kind, how.expression))
    breaking = sum(change.breaking for change in changes)
    total = f"{len(changes):,} change{'s' * (len(changes) != 1)}"
    if breaking:
        verdict, summary = "breaking", f"{breaking:,} of {total} to column lineage would break."
    elif unchecked:
        verdict, summary = "unknown", "not everything could be compared."
    elif changes:
        verdict, summary = "safe", f"{total} to column lineage, and none breaks."
    else:
        verdict, summary = "safe", "column lineage is unchanged."
    return {
        "verdict": verdict,
        "summary": f"{verdict.capitalize()}: {summary}",
        "changes": [_change(change) for change in changes],
        "unchecked": list(unchecked),
        "notes": list(notes),
    }


def gaps_in(document: Document, where: str) -> Iterator[str]:
    for id_, node in document.nodes.items():
        if node.underived:
            yield f"{id_} has no derivation in {where}."
        yield from (f"{id_}.{name} has no derivation in {where}." for name in node.undescribed)


def _change(change: Change[str]) -> dict[str, Any]:
    return {
        "change": change.what,
        "breaking": change.breaking,
        "subject": " -> ".join(".".join(end) for end in (change.source, change.target) if end),
        **_end("source", change.source),
        **_end("target", change.target),
        "before": _how(change.before),
        "after": _how(change.after),
    }


def _end(side: str, column: Column[str] | None) -> dict[str, str | None]:
    table, name = column or (None, None)
    return {side: table, f"{side}_column": name}


def _how(how: How | None) -> dict[str, str | None] | None:
    return how and {"transformation": how.kind or None, "expression": how.expression or None}
