"""A plan in words: its verdict, and what the owner of the source does before and after."""

from collections.abc import Sequence
from typing import NamedTuple

from graphs.models import Criticality
from lineage_core.wording import count, some
from triage.models import ChangePlan
from triage.selectors.change_plans import Review
from triage.selectors.consumers import Basis, Consumer


class Rollout(NamedTuple):
    first: str
    waves: str
    last: str


_BESIDE = "Publish the new {} under another name, since readers would not notice a switch."
_FOLLOW = "Consumers move over, the nearest first."
_RETIRE = "Remove the old one."
_ROLLOUTS: dict[str, Rollout] = {
    "rename": Rollout("Publish it under the new name, beside the old.", _FOLLOW, _RETIRE),
    "unit": Rollout(_BESIDE.format("unit"), _FOLLOW, _RETIRE),
    "meaning": Rollout(_BESIDE.format("meaning"), _FOLLOW, _RETIRE),
    "drop": Rollout(
        "Announce it, and keep writing it.",
        "Consumers stop using it, the furthest first.",
        "Drop it.",
    ),
    "type": Rollout(
        "Announce it, and keep the old type.",
        "Consumers learn to take both types, the furthest first.",
        "Switch to the new type.",
    ),
}


def rollout(plan: ChangePlan) -> Rollout:
    return _ROLLOUTS[plan.kind]


def summary(review: Review) -> str:
    return " ".join(filter(None, [_verdict(review), _reach(review), _progress(review)]))


def _verdict(review: Review) -> str:
    plan = review.plan
    if plan.state == plan.State.FINISHED:
        return "Finished." if review.is_ready else "Finished, though it was not ready."
    if plan.state == plan.State.DROPPED:
        return "Dropped."
    if plan.pk:
        return "Ready." if review.is_ready else "Not ready."
    if review.lines and not review.survey.near_columns:
        return "Not on your own."
    return "Not known." if review.survey.gaps else ""


def _reach(review: Review) -> str:
    subject, consumers = review.plan.subject, review.survey.consumers
    if review.survey.near_columns:
        readers = f" Its dataset has {count(len(consumers), 'consumer')}." * bool(consumers)
        return f"Nothing records {subject}.{readers}"
    if not consumers:
        incomplete = ", but the record is incomplete" if review.survey.gaps else ""
        spared = count(len(review.ruled_out), "reader")
        why = f" Column lineage rules out {spared}." if review.ruled_out else ""
        return f"No recorded consumer uses {subject}{incomplete}.{why}"
    possible = sum(each.basis == Basis.POSSIBLE for each in consumers)
    known, at_least = len(consumers) - possible, "at least " * bool(review.survey.gaps)
    if known:
        found = count(known, "consumer") + f" and possibly {possible:,} more" * bool(possible)
    else:
        found = count(possible, "possible consumer")
    has = "has" if review.plan.is_open else "had"
    return f"{subject} {has} {at_least}{found}, {_owned(review)}.{_critical(consumers)}"


def _owned(review: Review) -> str:
    unowned = sum(not each.owner for each in review.survey.consumers)
    if not review.owners:
        return "with no known owner"
    teams = f"in {count(len(review.owners), 'team')}"
    return f"{teams}; nobody owns {unowned:,} of them" if unowned else teams


def _critical(consumers: Sequence[Consumer]) -> str:
    names = [each.name for each in consumers if each.criticality == Criticality.CRITICAL]
    return f" Critical: {some(names)}." if names else ""


def _progress(review: Review) -> str:
    if not (review.plan.pk and review.lines):
        return ""
    new = sum(line.is_new for line in review.to_do)
    appeared = f"; {new:,} of the rest appeared after the plan was saved" if new else ""
    return f"Checklists done: {review.done:,} of {len(review.lines):,}{appeared}."
