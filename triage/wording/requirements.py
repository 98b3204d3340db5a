"""What a consumer must do to cope with a change, as far as its edges tell."""

from backtrail._columns.graph import INDIRECT
from lineage_core.wording import some
from triage.models import ChangePlan
from triage.selectors.consumers import JOB, Basis, Consumer

_VERBS = {
    "identity": "copies",
    "aggregation": "aggregates",
    "transformation": "computes from",
    "join": "joins on",
    "filter": "filters on",
    "group_by": "groups by",
    "sort": "sorts by",
    "window": "orders or splits a window by",
    "conditional": "branches on",
    "indirect": "picks rows by",
}
_COPIES, _COMPUTES, _PICKS, _UNTOLD = "copies", "computes", "picks", "untold"
_NEEDS: dict[str, dict[str, str]] = {
    "rename": {
        _UNTOLD: "It must read the new name.",
        _COPIES: "It must read the new name, and keep its own unless its readers move too.",
    },
    "drop": {
        _UNTOLD: "It must stop reading it, or take it from elsewhere.",
        _COPIES: "It must drop its copy, or fill it from elsewhere.",
        _COMPUTES: "What it computes must go, or be computed from something else.",
        _PICKS: "It must arrive at the same rows without it.",
    },
    "type": {
        _UNTOLD: "It must take both the old type and the new.",
        _COPIES: "Its copy must hold both the old type and the new, with nothing cut off.",
        _COMPUTES: "Its casts, rounding and overflow must be right for both types.",
        _PICKS: "Comparisons and order must come out the same for both types.",
    },
    "unit": {
        _UNTOLD: "It must read the new unit, and never mix it with rows kept in the old.",
        _COPIES: "Its copy must be converted back, or change its name and its stored rows.",
        _COMPUTES: "Its factors and rounding must fit the new unit, and no result may mix the two.",
        _PICKS: "Each threshold, and whatever it is compared with, must be in the new unit.",
    },
    "meaning": {
        _UNTOLD: "Its owner must confirm that the new meaning is the one that it needs.",
        _COPIES: "Its description must give the new meaning, and the day from which it holds.",
        _COMPUTES: "Its results must still mean what they claim, also across the day of change.",
        _PICKS: "It must still pick the rows that it is meant to.",
    },
}
_RENAMED_FURTHER_UP = "It must follow if the new name is passed on to it, as by select *."


def use_text(consumer: Consumer) -> str:
    """Such as "It copies a.x and filters on b.y."."""
    if consumer.kind == JOB:
        return "It reports no output, so what it does with its input is not known."
    if consumer.basis == Basis.POSSIBLE:
        return "Column lineage neither shows that it uses the column nor rules that out."
    uses = [f"{_VERBS.get(kind, 'reads')} {some(read)}" for kind, read in consumer.uses.items()]
    return f"It {some(uses, len(uses))}." if uses else ""


def suggestion(plan: ChangePlan, consumer: Consumer) -> str:
    needs = _NEEDS[plan.kind]
    if plan.kind == plan.Kind.RENAME and consumer.depth > 1:
        return _RENAMED_FURTHER_UP
    if consumer.basis == Basis.POSSIBLE:
        return f"Check whether it is affected. If so, i{needs[_UNTOLD][1:]}"
    ways = dict.fromkeys(map(_way, consumer.uses)) or [_UNTOLD]
    return " ".join(dict.fromkeys(needs.get(way, needs[_UNTOLD]) for way in ways))


def _way(kind: str) -> str:
    direct = {"identity": _COPIES, "aggregation": _COMPUTES, "transformation": _COMPUTES}
    return _PICKS if kind in INDIRECT else direct.get(kind, _UNTOLD)
