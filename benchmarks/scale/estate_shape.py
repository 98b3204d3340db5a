"""An invented company's jobs and their runs over eleven days. One scale always gives the same."""

import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from graphs.analysis.names import Name

DATASETS, VERSIONS, SUSPECTS = 100_000, 1_000_000, 10_000
HOUR, DAY = 3_600, 86_400
HISTORY = 11 * DAY

_LAYERS = {
    "raw": 18,
    "staging": 18,
    "clean": 15,
    "core": 13,
    "joined": 11,
    "mart": 9,
    "rollup": 7,
    "feature": 4,
    "score": 3,
    "serve": 2,
}
_SUBJECTS = "orders payments users sessions stock routes claims meters tickets prices ads leads"
_EVERY = {4 * HOUR: 2, 12 * HOUR: 4, DAY: 79, 3 * DAY: 7, 7 * DAY: 8}
_MODES = {"table": 50, "incremental": 20, "": 30}
_SHARED = (10, 5, 3, 2, 1)  # Tables of reference, which any domain may read.
_OUTWARD = ("report", "report", "export", "decision", "model_inference")


@dataclass(eq=False, slots=True)
class Table:
    name: Name
    layer: int
    popularity: float
    writer: "Task | None" = None
    readers: "list[Task]" = field(default_factory=list)
    role: str = ""
    """Its type, if it leaves the pipelines."""
    criticality: str = ""


@dataclass(eq=False, slots=True)
class Task:
    name: Name
    inputs: list[Table]
    outputs: list[Table]
    materialized: str
    owner: str
    reports_start: bool
    """The others are quick, and send one event."""
    has_columns: bool
    has_derivation: bool
    has_tests: bool
    starts: list[int] = field(default_factory=list)
    """Of each run, in seconds."""
    ends: list[int] = field(default_factory=list)
    failed: set[int] = field(default_factory=set)


class Attempt(NamedTuple):
    task: Task
    number: int


class Shape:
    def __init__(self, scale: float) -> None:
        self.scale, self._random = scale, random.Random(10)
        self.teams = [f"team-{n:03}" for n in range(max(3, round(200 * scale)))]
        self.namespaces = [
            f"{('postgres', 'snowflake', 's3', 'kafka')[n % 4]}://domain-{n:02}"
            for n in range(max(2, round(60 * scale**0.5)))
        ]
        self.tables = list(self._tables(round(DATASETS * scale)))
        self.tasks = list(self._tasks())
        self._schedule(round(VERSIONS * scale))

    def attempts(self) -> list[Attempt]:
        """In the order in which they were first heard of."""
        found = (Attempt(task, n) for task in self.tasks for n in range(len(task.starts)))
        return sorted(found, key=lambda each: each.task.starts[each.number])

    def fault(self) -> tuple[Attempt, int]:
        """The run whose downstream is nearest to `SUSPECTS` versions, and their number."""
        wanted = SUSPECTS * self.scale
        hubs = sorted(self.tables, key=lambda table: -len(table.readers))[:40]
        tasks = [each.writer for each in hubs if each.writer and len(each.writer.outputs) == 1]
        runs = (Attempt(t, n) for t in tasks for n in range(len(t.ends))[-3:] if n not in t.failed)
        sizes = ((each, _suspects(each, 1.2 * wanted)) for each in runs)
        return min(sizes, key=lambda found: abs(found[1] - wanted))

    def _tables(self, count: int) -> Iterator[Table]:
        pick, layers, subjects = self._random, list(_LAYERS), _SUBJECTS.split()
        sizes = [1 / (n + 2) for n in range(len(self.namespaces))]
        spaces = pick.choices(self.namespaces, sizes, k=count)
        depths = sorted(pick.choices(range(len(layers)), list(_LAYERS.values()), k=count))
        for n, (space, layer) in enumerate(zip(spaces, depths, strict=True)):
            name = f"{layers[layer]}.{pick.choice(subjects)}_{pick.choice(subjects)}_{n}"
            table = Table(Name(space, name), layer, min(pick.paretovariate(1.1), count / 50))
            if pick.random() < 0.02 * layer:
                table.role = pick.choice(_OUTWARD)
                table.criticality = pick.choice(("low", "medium", "medium", "high", "critical"))
            yield table

    def _tasks(self) -> Iterator[Task]:
        """Most inputs are of the job's own domain, and the popular are read the most."""
        pick, pools = self._random, defaultdict(list)
        for table in self.tables:
            pools[table.layer, table.name.namespace].append(table)
            pools[table.layer, ""].append(table)
        weights = {key: list(accumulate(t.popularity for t in pool)) for key, pool in pools.items()}

        def source(layer: int, space: str) -> Table:
            key = (
                (layer, space) if (layer, space) in pools and pick.random() < 0.85 else (layer, "")
            )
            return pick.choices(pools[key], cum_weights=weights[key])[0]

        for (layer, space), pool in pools.items():
            left = pool[::-1] if space else []
            while left:
                many = pick.randint(2, 4) if pick.random() < 0.04 else 1
                outputs = [left.pop() for _ in range(min(many, len(left)))]
                more = range(min(int(pick.paretovariate(1.8) * 1.3), 30) - 1)
                layers = [layer - 1, *(pick.randrange(layer) for _ in more)] if layer else []
                inputs = dict.fromkeys(source(each, space) for each in layers)
                if layer and pick.random() < 0.08:
                    inputs[pick.choices(self.tables[:5], _SHARED)[0]] = None
                yield self._task(list(inputs), outputs)

    def _task(self, inputs: list[Table], outputs: list[Table]) -> Task:
        pick, (space, name) = self._random, outputs[0].name
        detail = pick.random()
        task = Task(
            name=Name(f"airflow-{space.rpartition('-')[2]}", f"build_{name}"),
            inputs=inputs,
            outputs=outputs,
            materialized=pick.choices(list(_MODES), list(_MODES.values()))[0],
            owner=pick.choice(self.teams) if pick.random() < 0.4 else "",
            reports_start=pick.random() < 0.15,
            has_columns=detail < 0.25,
            has_derivation=detail < 0.1 and bool(inputs) and len(outputs) == 1,
            has_tests=pick.random() < 0.08,
        )
        for table in inputs:
            table.readers.append(task)
        for table in outputs:
            table.writer = task
        return task

    def _schedule(self, versions: int) -> None:
        """Each layer runs about two hours after the last. Some jobs are younger than the rest."""
        pick = self._random
        for task in self.tasks:
            every = pick.choices(list(_EVERY), list(_EVERY.values()))[0]
            first = task.outputs[0].layer * 2 * HOUR + pick.randrange(2 * HOUR)
            first = (first + DAY * pick.randrange(max(every // DAY, 1))) % every
            task.starts = [at + pick.randrange(600) for at in range(first, HISTORY - HOUR, every)]
        surplus = sum(len(task.starts) * len(task.outputs) for task in self.tasks) - versions
        while surplus > 0:
            task = pick.choice(self.tasks)
            cut = min(pick.randrange(len(task.starts)), surplus // len(task.outputs))
            del task.starts[:cut]
            surplus -= cut * len(task.outputs)
        for task in self.tasks:
            usual = min(pick.lognormvariate(7, 1), 2 * HOUR) if task.reports_start else 0
            task.ends = [
                min(at + int(usual * pick.uniform(0.7, 1.3)), HISTORY) for at in task.starts
            ]
            task.failed = {n for n in range(len(task.starts)) if pick.random() < 0.01}


def _suspects(first: Attempt, most: float) -> int:
    """Counts no further than `most`."""
    found, waiting, count = {first}, [first], 0
    while waiting and count <= most:
        task, number = waiting.pop()
        count += len(task.outputs)
        later = (n for n in range(number + 1, len(task.ends)) if n not in task.failed)
        replaced = None if task.materialized == "incremental" else next(later, None)
        since, until = task.ends[number], HISTORY + 1 if replaced is None else task.ends[replaced]
        for reader in (reader for table in task.outputs for reader in table.readers):
            runs = range(bisect_left(reader.ends, since), bisect_right(reader.starts, until - 1))
            waiting += (new := {Attempt(reader, n) for n in runs} - found)
            found |= new
    return count
