"""Random pipelines that really run, with faults planted in them."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

from tests.support.folders import stage

SOURCE_FAULTS = ["never_arrived", "changed", "duplicated", "added"]
STAGE_FAULTS = ["dropped", "changed", "duplicated"]


@dataclass(frozen=True)
class Fault:
    stage: str
    kind: str
    keys: frozenset


def mix(*parts):
    """A value that moves whenever one of its parts does."""
    return zlib.crc32(repr(parts).encode())


def random_plan(random):
    """{stage: (operation, inputs)}, upstream first, and ending in one total of everything."""
    plan = {f"src{number}": ("source", ()) for number in range(random.randint(1, 3))}
    for number in range(random.randint(1, 5)):
        operation = random.choice(["map", "filter", "group", *["join"] * 2 * (len(plan) > 1)])
        plan[f"step{number}"] = operation, random.sample(list(plan), 1 + (operation == "join"))
    read = {source for _, inputs in plan.values() for source in inputs}
    return plan | {"total": ("total", [name for name in plan if name not in read])}


def execute(plan, faults=()):
    """Returns {stage: {key: [value of each copy]}} and {stage: {input: {(key, parent)}}}."""
    rows, links = {}, {}
    for name, (operation, inputs) in plan.items():
        out, links[name] = _operate(name, operation, {source: rows[source] for source in inputs})
        for fault in faults:
            if fault.stage == name:
                out = _damage(out, fault)
        rows[name] = out
        links[name] = {
            s: {link for link in pairs if link[0] in out} for s, pairs in links[name].items()
        }
    return rows, links


def _operate(name, operation, inputs):
    if operation == "source":
        return {f"k{n:02}": [mix(name, n)] for n in range(24) if mix(n, name) % 8}, {}
    parents = defaultdict(list)
    first, *others = inputs
    for source in inputs if operation == "total" else [first]:
        for key in inputs[source]:
            bucket = f"k{mix(name, key) % 12:02}"
            if operation in ("total", "group"):
                parents["all" if operation == "total" else bucket].append((source, key))
            elif operation == "join" and bucket in inputs[others[0]]:
                parents[key] += [(source, key), (others[0], bucket)]
            elif operation == "map" or (operation == "filter" and mix(key, name) % 4):
                parents[key].append((source, key))
    out = {}
    for key, members in parents.items():
        values = [inputs[source][parent] for source, parent in sorted(members)]
        copies = 1 if operation in ("total", "group") else len(inputs[first][key])
        out[key] = [mix(name, values)] * copies
    links = {
        source: {(key, parent) for key in parents for s, parent in parents[key] if s == source}
        for source in inputs
    }
    return out, links


def _damage(rows, fault):
    if fault.kind == "added":
        return rows | {key: [1] for key in fault.keys}
    change = {"changed": lambda copies: [v + 1 for v in copies], "duplicated": lambda c: c * 2}
    if fault.kind in change:
        return rows | {key: change[fault.kind](rows[key]) for key in fault.keys}
    return {key: copies for key, copies in rows.items() if key not in fault.keys}


def descendants(links, name, keys):
    """As (stage, key), the rows themselves included."""
    reached = {(name, key) for key in keys}
    for other, inputs in links.items():
        for source, pairs in inputs.items():
            reached |= {(other, key) for key, parent in pairs if (source, parent) in reached}
    return reached


def as_stages(rows, links, **fields):
    return [
        stage(
            name,
            [{"id": key, "v": value} for key, copies in rows[name].items() for value in copies],
            inputs={source: sorted(pairs) for source, pairs in links[name].items()},
            value="v",
            **fields.get(name, {}),
        )
        for name in rows
    ]
