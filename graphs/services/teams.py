"""Teams, their claims, and the rules that mark sources."""

from typing import Any

from django.db import IntegrityError, transaction

from graphs.models import Claim, SourceRule, Team
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, Conflict


def team_save(*, team: Team, actor: str, **fields: Any) -> Team:
    for field, value in fields.items():
        setattr(team, field, value)
    if team.pk and team.fallback_id == team.pk:
        raise BacktrailError("A team cannot be its own fallback.")
    try:
        with transaction.atomic():
            team.save()
            changes = {field: str(value or "") for field, value in fields.items()}
            audit(actor=actor, action="team.save", subject=team, changes=changes)
    except IntegrityError:
        raise Conflict(f"There is already a team named {team.name!r}.") from None
    return team


@transaction.atomic
def claim_make(*, team: Team, level: str, namespace: str, name: str, actor: str) -> Claim:
    """The same claim by another team passes to this one."""
    claim, _ = Claim.objects.update_or_create(
        level=level, namespace=namespace, name=name, defaults={"team": team}
    )
    audit(actor=actor, action="claim.make", subject=claim, team=team.name, level=level)
    return claim


@transaction.atomic
def source_rule_make(*, namespace: str, name: str, actor: str) -> SourceRule:
    rule, _ = SourceRule.objects.get_or_create(namespace=namespace, name=name)
    audit(actor=actor, action="sourcerule.make", subject=rule)
    return rule


@transaction.atomic
def rule_withdraw(*, rule: Claim | SourceRule, actor: str) -> None:
    audit(actor=actor, action=f"{rule._meta.model_name}.withdraw", subject=rule)
    rule.delete()
