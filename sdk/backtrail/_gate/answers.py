"""What the gate said, and what a job should do about it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from backtrail._text import plain


class Name(NamedTuple):
    namespace: str
    dataset: str


@dataclass(frozen=True, kw_only=True)
class Pause:
    """One incident's pause of a dataset. Its text is as people typed it; `str()` is safe to log."""

    incident: int
    title: str
    url: str
    reason: str
    by: str
    since: str
    let_through: str | None
    """`"pass"` or `"override"`, if this pause does not stop the job."""

    def __str__(self) -> str:
        passed = f" Let through by {plain(self.let_through)}." if self.let_through else ""
        return (
            f'Incident {self.incident}, "{plain(self.title)}": paused by {plain(self.by)} '
            f'at {plain(self.since)}: "{plain(self.reason)}".{passed} {plain(self.url)}'
        )


@dataclass(frozen=True, kw_only=True)
class Answer:
    """True when the job may publish. `str()` says why, and is safe to log."""

    namespace: str
    dataset: str
    open: bool | None = None
    """What the gate said, now or last; None if it said nothing. Test the answer, not this."""
    known: bool | None = None
    pauses: tuple[Pause, ...] = ()
    problem: str | None = None
    """Why there is no fresh answer, if there is none."""
    _publish: bool = field(default=False, repr=False)
    _warnings: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self._publish

    def __str__(self) -> str:
        return "\n".join([verdict(self), *self._warnings])


def verdict(answer: Answer) -> str:
    state = {True: "is open", False: "is paused", None: "has no answer from the gate"}[answer.open]
    action = "publish" if answer.open else "publish anyway" if answer else "do not publish"
    headline = f"{plain(answer.dataset)} in {plain(answer.namespace)} {state}: {action}."
    return "\n  ".join([headline, *map(str, answer.pauses)])
