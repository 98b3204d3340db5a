from django.db.models import Q, QuerySet

from graphs.analysis.claims import Level, Owner
from graphs.models import Dataset, Team
from graphs.selectors.profiles import Profile, load_writers, profiles

_WRITERS = ("latest__run__job__", "last_attempt__run__job__")


def teams() -> QuerySet[Team]:
    return Team.objects.select_related("fallback").prefetch_related("claims").order_by("name")


def team_of(owner: Owner | None) -> Team | None:
    return (
        Team.objects.select_related("fallback").filter(name=owner.team).first() if owner else None
    )


def datasets_owned_by(team: Team) -> list[Profile]:
    """The most critical first. The database finds candidates, and the claims decide."""
    candidates = Q(
        *((f"{path}stated_owner", team.name) for path in ("", *_WRITERS)), _connector=Q.OR
    )
    for claim in team.claims.all():
        paths = {Level.STAGE: _WRITERS, Level.DATASET: ("",)}.get(
            Level(claim.level), ("", *_WRITERS)
        )
        starts = {field: text.partition("*")[0] for field, text in claim.pattern._asdict().items()}
        for path in paths:
            candidates |= Q(
                **{f"{path}{field}__startswith": text for field, text in starts.items()}
            )
    groups = Dataset.objects.filter(candidates, incidental=False).values_list("group", flat=True)
    load_writers(found := profiles(groups).values())
    owned = (p for p in found if p.owner and p.owner.team == team.name)
    return sorted(owned, key=lambda profile: (profile.rank, profile.dataset.full_name))
