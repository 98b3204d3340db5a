"""A plan as Markdown and as CSV, each from its JSON."""

from collections.abc import Iterator
from itertools import groupby

from triage.wording.postmortem import Json, escaped

_TICKS = {True: "[x]", False: "[ ]"}


def as_markdown(plan: Json) -> str:
    return "\n\n".join(_blocks(plan)) + "\n"


def as_rows(plan: Json, columns: list[str]) -> list[list[str]]:
    """A line for each consumer, and one for each gap: a sheet alone must not look complete."""
    gaps = [{"name": gap["message"], "basis": "incomplete"} for gap in plan["gaps"]]
    rows = (*gaps, *plan["consumers"], *plan["gone"])
    return [columns, *([_cell(name, row.get(name)) for name in columns] for row in rows)]


def _cell(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return (" → " if name == "path" else ", ").join(value)
    return "" if value is None else str(value)


def _blocks(plan: Json) -> Iterator[str]:
    yield f"# Plan {plan['id']}: {escaped(plan['title'])}"
    yield f"**Summary:** {escaped(plan['summary'])}"
    yield from (f"**Incomplete:** {escaped(gap['message'])}" for gap in plan["gaps"])
    facts = [f"- Namespace: {escaped(plan['namespace'])}", f"- Saved{_by(plan, 'saved')}"]
    facts += [f"- {plan['state'].title()}{_by(plan, 'closed')}"] * bool(plan["closed_at"])
    facts += (
        f"- {name.title()}: {escaped(plan[name])}" for name in ("note", "reason") if plan[name]
    )
    yield "\n".join([*facts, f"- Link: <{plan['url']}>"])
    yield from ("## First", f"{plan['rollout']['first']} Then: {plan['rollout']['waves']}")
    for wave, consumers in groupby(plan["consumers"], key=lambda each: each["wave"]):
        yield f"## Wave {wave}"
        yield from map(_consumer, consumers)
    yield from ("## Last", plan["rollout"]["last"])
    if plan["gone"]:
        yield from ("## No longer consumers", *map(_consumer, plan["gone"]))
    if plan["ruled_out"]:
        yield "## Ruled out by column lineage"
        yield "\n".join(
            f"- In {escaped(e['namespace'])}: {escaped(e['name'])}" for e in plan["ruled_out"]
        )


def _consumer(each: Json) -> str:
    facts = [each["kind"], each["namespace"], each["criticality"], each["basis"]]
    facts += ["new"] * each["new"] + ["in a cycle"] * each["in_cycle"]
    lapsed = " (lapsed)" if each["signed_at"] and not each["signed_off"] else ""
    return "\n".join(
        [
            f"### {escaped(each['name'])}\n",
            f"Owner: {escaped(each['owner'] or 'none')}. {escaped(', '.join(facts))}.",
            escaped(f"Path: {_cell('path', each['path'])}. {each['use'] or ''}") + "\n",
            f"- {_TICKS[bool(each['met_at'])]} Requirement{_by(each, 'met')}: "
            + escaped(each["requirement"]),
            f"- {_TICKS[bool(each['fixture'])]} Test fixture{_by(each, 'fixture')}: "
            + escaped(each["fixture"]),
            f"- {_TICKS[each['signed_off']]} Sign-off{_by(each, 'signed')}{lapsed}",
        ]
    )


def _by(facts: Json, what: str) -> str:
    at = facts[f"{what}_at"]
    return f", by {escaped(facts[f'{what}_by'])} on {at[:10]}" if at else ""
