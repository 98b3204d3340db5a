from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q, QuerySet

from graphs.analysis.claims import Level, Owner
from graphs.analysis.versions import BY_PEOPLE
from graphs.models import Dataset, Team
from graphs.selectors.profiles import Profile, load_writers, profiles
from lineage_core.batches import batches

_WRITER = "usual__run__job__"
_PATHS = {Level.STAGE: (_WRITER,), Level.DATASET: ("",), Level.NAMESPACE: ("", _WRITER)}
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
    for batch in batches(_candidates(team), _CONDITIONS_AT_ONCE):
        found = Dataset.objects.filter(Q(*batch, _connector=Q.OR), incidental=False)
        groups.update(found.values_list("group", flat=True))
    load_writers(candidates := profiles(groups).values())
    owned = (each for each in candidates if each.owner and each.owner.team == team.name)
    return sorted(owned, key=lambda profile: (profile.rank, profile.dataset.full_name))


def _candidates(team: Team) -> Iterator[Q]:
    yield from (Q((f"{path}stated_owner", team.name)) for path in _PATHS[Level.NAMESPACE])
    yield from (Q((f"facts__{by} owner__1", team.name)) for by in BY_PEOPLE)
    for claim in team.claims.all():
        starts = {field: text.partition("*")[0] for field, text in claim.pattern._asdict().items()}
        for path in _PATHS[Level(claim.level)]:
            yield Q(**{f"{path}{field}__startswith": text for field, text in starts.items()})
