from collections.abc import Iterable, Iterator
from uuid import UUID

from django.db.models import Q, QuerySet

from graphs.analysis.claims import Level, Owner
from graphs.analysis.versions import BY_PEOPLE
from graphs.models import Dataset, Job, Team
from graphs.selectors.profiles import Profile, load_writers, profiles
from lineage_core.batches import batches

_CONDITIONS_AT_ONCE = 200  # SQLite takes an expression of a thousand terms.


def teams() -> QuerySet[Team]:
    return Team.objects.select_related("fallback").prefetch_related("claims").order_by("name")


def team_of(owner: Owner | None) -> Team | None:
    return (
        Team.objects.select_related("fallback").filter(name=owner.team).first() if owner else None
    )


def datasets_owned_by(team: Team) -> list[Profile]:
    """The most critical first. The database finds candidates, and the claims decide."""
    groups: set[UUID] = set()
    listed = Dataset.objects.filter(incidental=False).values_list("group", flat=True)
    declared = (Q((f"facts__{by} owner__1", team.name)) for by in BY_PEOPLE)
    for named in _any_of([*_claimed(team, Level.DATASET), *declared]):
        groups.update(listed.filter(named))
    for named in _any_of(_claimed(team, Level.STAGE)):
        groups.update(listed.filter(usual__run__job__in=Job.objects.filter(named)))
    load_writers(candidates := profiles(groups).values())
    owned = (each for each in candidates if each.owner and each.owner.team == team.name)
    return sorted(owned, key=lambda profile: (profile.rank, profile.dataset.full_name))


def _claimed(team: Team, level: Level) -> Iterator[Q]:
    """What may fit the datasets, or the jobs, that it owns."""
    yield Q(stated_owner=team.name)
    for claim in team.claims.all():
        if claim.level in (level, Level.NAMESPACE):
            texts = claim.pattern._asdict().items()
            yield Q(**{f"{field}__startswith": text.partition("*")[0] for field, text in texts})


def _any_of(conditions: Iterable[Q]) -> Iterator[Q]:
    return (Q(*batch, _connector=Q.OR) for batch in batches(conditions, _CONDITIONS_AT_ONCE))
