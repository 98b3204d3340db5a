"""What a check returns."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.urls import reverse
from django.utils.http import urlencode

from graphs.analysis.names import Name
from graphs.selectors.profiles import Profile


class Brief(NamedTuple):
    """What the checks need of a `Profile`. Those of a whole estate would not fit in memory."""

    id: UUID
    name: Name
    team: str
    kind: str
    rank: tuple[int, bool]
    is_source: bool
    schema: str | None
    is_published: bool
    due_at: datetime | None

    @classmethod
    def of(cls, profile: Profile) -> "Brief":
        dataset = profile.dataset
        return cls(
            id=dataset.pk,
            name=dataset.full_name,
            team=profile.owner.team if profile.owner else "",
            kind=profile.kind,
            rank=profile.rank,
            is_source=profile.is_source,
            schema=profile.schema_digest,
            is_published=profile.latest is not None,
            due_at=dataset.due_at,
        )

    def __str__(self) -> str:
        return self.name.name

    @property
    def subject(self) -> "Subject":
        return Subject(self.id, self.name, reverse("dataset", args=[self.id]), self.team, [self])


class Subject(NamedTuple):
    key: object
    """Its text tells the spot from the others of its check, from one refresh to the next."""
    name: Name
    url: str
    team: str = ""
    datasets: Sequence[Brief] = ()


class Spot(NamedTuple):
    subject: Subject
    missing: str
    fix: str
    fix_url: str = ""
    send: str = ""


class Findings(NamedTuple):
    examined: int
    spots: list[Spot]
    complete: bool = True


def form_url(page: str, form: str, **fields: str) -> str:
    return f"{reverse(page)}?{urlencode(fields)}#{form}"
