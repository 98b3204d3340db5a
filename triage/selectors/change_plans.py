"""A plan as it stands: the graph's consumers, each beside its checklist."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from django.db.models import Case, Count, QuerySet, When

from graphs.analysis.columns import ANY
from graphs.analysis.derivations import enclosing
from graphs.models import Dataset, Version
from graphs.selectors.columns import column_names
from graphs.selectors.gaps import Gap, unseen
from graphs.selectors.profiles import profile_of
from lineage_core.errors import NotFound
from lineage_core.wording import some
from triage.models import ChangePlan, Checklist
from triage.selectors.consumers import Basis, Consumer, Consumers
from triage.wording.requirements import suggestion

_NEAR_NAMES = 5
_LISTS = ("consumers", "ruled_out")


def change_plans() -> QuerySet[ChangePlan]:
    """Open ones first, and then the newest."""
    found = ChangePlan.objects.select_related("dataset").defer("last_survey")
    closed = Case(When(state=ChangePlan.State.OPEN, then=0), default=1)
    return found.annotate(sign_offs=Count("checklists__signed_at")).order_by(closed, "-pk")


def change_plan_by_id(pk: int) -> ChangePlan:
    if found := ChangePlan.objects.select_related("dataset").filter(pk=pk).first():
        return found
    raise NotFound("There is no such plan.")


def proposed(*, dataset: Dataset, column: str, kind: str) -> ChangePlan:
    """Not saved. The column is spelled as the record has it."""
    names = column_names(profile_of(dataset)) if column else []
    spelled = next((name for name in names if name.casefold() == column.casefold()), column)
    known = _is_among(column, names)
    return ChangePlan(dataset=dataset, column=spelled, column_was_known=known, kind=kind)


@dataclass(frozen=True)
class Survey:
    """What the graph says of a change."""

    consumers: list[Consumer]
    ruled_out: list[Consumer]
    gaps: list[Gap]
    """Why there may be more consumers."""
    near_columns: list[str]

    @classmethod
    def of(cls, plan: ChangePlan) -> "Survey":
        if kept := plan.last_survey:
            consumers, ruled_out = ([Consumer(**c) for c in kept[part]] for part in _LISTS)
            return cls(consumers, ruled_out, [Gap(*gap) for gap in kept["gaps"]], [])
        waiting = unseen()
        near = _meant_instead(plan)
        found = Consumers(plan.dataset, "" if near else plan.column)
        consumers = found.in_waves(furthest_first=plan.readers_go_first)
        if near:  # A name that nothing knows rules nothing out.
            consumers = [replace(each, basis=Basis.POSSIBLE, columns=[ANY]) for each in consumers]
        return cls(consumers, found.ruled_out(), list(_gaps(plan, found, waiting, near)), near)

    def as_stored(self) -> dict[str, Any]:
        return {part: list(map(vars, getattr(self, part))) for part in _LISTS} | {"gaps": self.gaps}


@dataclass(frozen=True)
class Line:
    """A consumer with its checklist."""

    plan: ChangePlan
    consumer: Consumer
    stored: Checklist | None = None
    is_gone: bool = False

    @cached_property
    def checklist(self) -> Checklist:
        return self.stored or Checklist(plan_id=self.plan.pk, consumer=self.consumer.id)

    @property
    def wave(self) -> int | None:
        return None if self.is_gone else self.consumer.wave

    @property
    def is_new(self) -> bool:
        return bool(self.plan.pk and self.wave) and self.checklist.came_later

    @property
    def requirement(self) -> str:
        if self.consumer.basis == Basis.RULED_OUT:
            return ""
        return self.checklist.requirement or suggestion(self.plan, self.consumer)

    @property
    def sign_off_lapsed(self) -> bool:
        """The change reaches more of it than its owner signed for."""
        if not self.checklist.signed_at or ANY in self.checklist.signed_for:
            return False
        covered = {name.casefold() for name in self.checklist.signed_for}
        return not covered.issuperset(name.casefold() for name in self.consumer.columns)

    @property
    def is_signed(self) -> bool:
        return bool(self.checklist.signed_at) and not self.sign_off_lapsed

    @property
    def is_done(self) -> bool:
        return self.is_signed and bool(self.checklist.met_at and self.checklist.fixture)


class Review:
    def __init__(self, plan: ChangePlan, survey: Survey | None = None) -> None:
        self.plan, self.survey = plan, survey or Survey.of(plan)
        stored = {str(each.consumer): each for each in plan.checklists.all()} if plan.pk else {}
        self.lines = [Line(plan, each, stored.pop(each.id, None)) for each in self.survey.consumers]
        gone = (Line(plan, Consumer(**each.last_seen), each, True) for each in stored.values())
        self.gone = sorted(gone, key=lambda line: line.consumer.order)

    @cached_property
    def to_do(self) -> list[Line]:
        return [line for line in self.lines if not line.is_done]

    @cached_property
    def new(self) -> list[Line]:
        return [line for line in self.lines if line.is_new]

    @cached_property
    def ruled_out(self) -> list[Line]:
        return [Line(self.plan, each) for each in self.survey.ruled_out]

    @property
    def done(self) -> int:
        return len(self.lines) - len(self.to_do)

    @property
    def waves(self) -> int:
        return max((line.wave or 0 for line in self.lines), default=0)

    @property
    def owners(self) -> list[str]:
        return sorted({line.consumer.owner for line in self.lines} - {""})

    @property
    def is_ready(self) -> bool:
        return not self.to_do and not self.survey.gaps

    def shown(self, *, show: str = "consumers", owner: str = "") -> list[Line]:
        return [line for line in SHOWN[show](self) if owner in ("", line.consumer.owner)]


SHOWN: dict[str, Callable[[Review], list[Line]]] = {
    "consumers": lambda review: review.lines,
    "to_do": lambda review: review.to_do,
    "new": lambda review: review.new,
    "gone": lambda review: review.gone,
    "ruled_out": lambda review: review.ruled_out,
}


def _is_among(column: str, names: list[str]) -> bool:
    """A structure is known by its fields. A field is not known by its structure."""
    folded = [name.casefold() for name in names]
    return any(column.casefold() in (name, *enclosing(name)) for name in folded)


def _meant_instead(plan: ChangePlan) -> list[str]:
    """For a column that nothing knows. One that the change itself has removed was no slip."""
    if not plan.column or plan.column_was_known:
        return []
    names = column_names(profile_of(plan.dataset))
    if _is_among(plan.column, names):
        return []
    folded, sought = {name.casefold(): name for name in names}, plan.column.casefold()
    return [folded[name] for name in get_close_matches(sought, folded, _NEAR_NAMES, cutoff=0)]


def _gaps(plan: ChangePlan, found: Consumers, waiting: list[Gap], near: list[str]) -> Iterator[Gap]:
    if near:
        unknown = f"Nothing records a column {plan.column} in {plan.dataset}."
        yield Gap("unknown_column", f"{unknown} The nearest names: {some(near, _NEAR_NAMES)}.")
    if not found.complete:
        yield Gap("walk_limit", "The walk reached its limit, so there may be more consumers.")
    yield from waiting
    blind = Version.objects.filter(
        is_current=True, run__lineage_is_partial=True, run__job__incidental=False
    )
    if jobs := sorted(blind.order_by().values_list("run__job__name", flat=True).distinct()):
        yield Gap("partly_known", f"Inputs went unreported by {some(jobs)}, which may read it too.")
