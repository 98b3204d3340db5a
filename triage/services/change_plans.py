"""Each of these walks the graph first, and only then takes its turn to write."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from graphs.models import Dataset
from lineage_core import limits
from lineage_core.audit import audit
from lineage_core.errors import Conflict, NotFound, TooLarge
from triage.models import ChangePlan, Checklist
from triage.selectors.change_plans import Line, Review, Survey, proposed
from triage.wording.change_plans import summary

_IDENTITY = ["plan", "consumer"]
_ENTRIES = [f.name for f in Checklist._meta.concrete_fields if f.name not in ("id", *_IDENTITY)]


def change_plan_save(
    *, dataset: Dataset, column: str, kind: str, note: str = "", actor: str
) -> Review:
    plan = proposed(dataset=dataset, column=column, kind=kind)
    plan.note, plan.saved_by, survey = note, actor, Survey.of(plan)
    if len(survey.consumers) > limits.CONSUMERS_PER_PLAN:
        raise TooLarge(
            f"{plan.subject} has {len(survey.consumers):,} consumers, and a plan takes "
            f"{limits.CONSUMERS_PER_PLAN:,}. Plan it a column at a time, or further downstream."
        )
    with transaction.atomic():
        plan.save()
        Checklist.objects.bulk_create(
            Checklist(plan=plan, consumer=each.id, last_seen=vars(each), came_later=False)
            for each in survey.consumers
        )
        _log(plan, actor, "change.save", note, consumers=len(survey.consumers))
    return Review(plan, survey)


def change_plan_move(*, plan: ChangePlan, state: str, reason: str = "", actor: str) -> Review:
    """Closing keeps what the graph says now, since the change itself will alter that."""
    if state == plan.State.OPEN:
        with _alone(plan, is_open=False):
            plan.state, plan.last_survey = state, None
            plan.closed_at, plan.closed_by, plan.reason = None, "", ""
            plan.save()
            _log(plan, actor, "change.reopen", reason)
        return Review(plan)
    survey = Survey.of(plan)
    with _alone(plan, is_open=True):
        review = Review(plan, survey)
        finishing = state == plan.State.FINISHED
        if finishing and not review.is_ready and not reason:
            raise Conflict(f"{summary(review)} To finish it anyway, give a reason.")
        plan.state, plan.last_survey = state, survey.as_stored()
        plan.closed_at, plan.closed_by, plan.reason = timezone.now(), actor, reason
        plan.save()
        action = "change.finish" if finishing else "change.drop"
        _log(plan, actor, action, reason, ready=review.is_ready)
    return review


def checklists_fill(
    *, plan: ChangePlan, consumers: Collection[UUID | str], actor: str, **entries: Any
) -> Review:
    """`entries`: any of `requirement`, `met`, `fixture` and `signed_off`, for all or for none."""
    survey = Survey.of(plan)
    with _alone(plan, is_open=True):
        review = Review(plan, survey)
        lines = {line.consumer.id: line for line in (*review.lines, *review.gone)}
        wanted = list(dict.fromkeys(map(str, consumers)))
        for unknown in (id_ for id_ in wanted if id_ not in lines):
            raise NotFound(f"{unknown} is not among this plan's consumers.")
        done: dict[str, list[str]] = {}
        for line in map(lines.__getitem__, wanted):
            for action in _fill(line, actor, **entries):
                done.setdefault(action, []).append(line.consumer.name)
        filled = [lines[id_].checklist for id_ in wanted]
        Checklist.objects.bulk_create(
            filled, update_conflicts=True, unique_fields=_IDENTITY, update_fields=_ENTRIES
        )
        for action, names in done.items():
            text = entries.get(action, "")
            _log(plan, actor, f"change.{action}", text if isinstance(text, str) else "", of=names)
    return Review(plan, survey)


def _fill(
    line: Line,
    actor: str,
    *,
    requirement: str | None = None,
    met: bool | None = None,
    fixture: str | None = None,
    signed_off: bool | None = None,
) -> Iterator[str]:
    """Yields what it did. A tick or a sign-off does not outlast the words that it was given for."""
    checklist, stamp, blank = line.checklist, (timezone.now(), actor), (None, "")
    checklist.last_seen, before = vars(line.consumer), line.requirement
    if requirement is not None:
        checklist.requirement = requirement
    if reworded := line.requirement != before:
        yield "requirement"
    if checklist.met_at and (reworded or met is False):
        checklist.met_at, checklist.met_by = blank
        yield "unmet"
    if met and not checklist.met_at:
        checklist.met_at, checklist.met_by = stamp
        yield "met"
    replaced = False
    if fixture is not None and fixture != checklist.fixture:
        replaced, checklist.fixture = bool(checklist.fixture), fixture
        checklist.fixture_at, checklist.fixture_by = stamp if fixture else blank
        yield "fixture"
    if checklist.signed_at and (reworded or replaced or signed_off is False):
        checklist.signed_at, checklist.signed_by = blank
        yield "withdraw"
    if signed_off and not line.is_signed:
        checklist.signed_at, checklist.signed_by = stamp
        checklist.signed_for = line.consumer.columns
        yield "sign_off"
    if checklist.met_at or checklist.signed_at:
        checklist.requirement = line.requirement  # A suggestion would move with the graph.


@contextmanager
def _alone(plan: ChangePlan, *, is_open: bool) -> Iterator[None]:
    with transaction.atomic():
        state = (
            ChangePlan.objects.select_for_update().values_list("state", flat=True).get(pk=plan.pk)
        )
        # As loaded too: a survey made of a closed plan is the old one.
        if {state == plan.State.OPEN, plan.is_open} != {is_open}:
            advice = " Reopen it to change it." if is_open else ""
            raise Conflict(f"Plan {plan.pk} is {state}.{advice}")
        yield


def _log(plan: ChangePlan, actor: str, action: str, reason: str, **details: Any) -> None:
    subject = f"plan {plan.pk}: {plan}"
    audit(actor=actor, action=action, subject=subject, reason=reason, plan=plan.pk, **details)
