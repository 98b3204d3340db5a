"""The lines of the one table, each of which says for itself whether its target is met."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    baseline: str
    """What it is, and its figure."""
    result: str
    target: str
    met: bool | None
    """None where there is no target."""

    def __str__(self) -> str:
        verdict = {True: "Met", False: "**Missed**", None: ""}[self.met]
        cells = self.work, self.ours, self.baseline, self.result, self.target, verdict
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def print_table(lines: Iterable[Line]) -> None:
    print("| Work | Backtrail | Baseline | Result | Target | |\n|---|---|---|---|---|---|")
    for line in lines:
        print(line, flush=True)
