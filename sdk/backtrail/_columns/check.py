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
        verdict, summary = "safe", "no edge, expression or column has changed."
    return {
        "verdict": verdict,
        "summary": f"{verdict.capitalize()}: {summary}",
        "changes": [_change(change) for change in changes],
        "unchecked": list(unchecked),
        "notes": [*notes, *_beyond_the_rule(old, new)],
    }


def gaps_in(document: Document, where: str) -> Iterator[str]:
    for id_, node in document.nodes.items():
        if node.underived:
            yield f"{id_} has no derivation in {where}."
        yield from (f"{id_}.{name} has no derivation in {where}." for name in node.undescribed)


def _beyond_the_rule(old: Graph[str], new: Graph[str]) -> Iterator[str]:
    """dplyneage knows of neither masking nor rules, so its documents must not fail on them."""
    for ends in sorted(old.edges.keys() & new.edges.keys()):
        before, after, edge = old.edges[ends], new.edges[ends], " -> ".join(map(".".join, ends))
        if before.masks and not after.masks:
            yield f"{edge} is no longer said to mask its values."
        if before.rule and after.rule and before.rule != after.rule:
            yield f"{edge} went from rule {before.rule} to {after.rule}."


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
