"""A large incident's outline is stored, and made again when a reader finds it outdated."""

import hashlib
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from lineage_core.work.wishes import work_wish
from triage.models import Incident, OutlineCopy
from triage.selectors.impact import Impact
from triage.selectors.outline import Outline
from triage.selectors.outline_copies import Standing, StoredOutline, basis_of, packed, standing_of

LARGE = 300  # Datasets. Fewer take little longer to work out than to look up.
_WATCHED = timedelta(minutes=5)


def outline_now(incident: Incident) -> Outline:
    """For an answer that cannot say how old it is."""
    impact = Impact(incident)  # First, so that a copy is never older than its marking says.
    standing = outline_check(incident)
    return _outline(impact, standing if standing and standing.is_current else None)


def outline_lately(incident: Incident, standing: Standing | None) -> Outline:
    """For a page that says when it is behind, and that fetches itself again."""
    is_recent = standing and (standing.is_current or standing.made_at > timezone.now() - _WATCHED)
    return _outline(Impact(incident), standing if is_recent else None)


def outline_check(incident: Incident) -> Standing | None:
    """Of its copy, if it has one. Another is asked for if that is outdated."""
    standing = standing_of(incident)
    if standing and not standing.is_current:
        work_wish(OutlineCopy.TASK, number=incident.pk)
    return standing


def outline_store(*, incident: Incident) -> None:
    basis, now = basis_of(incident), timezone.now()  # First, so that it errs towards outdated.
    incident.refresh_from_db()
    outline = Outline(Impact(incident))
    if len(outline.entries) < LARGE:
        OutlineCopy.objects.filter(pk=incident.pk).delete()
        return
    content = packed(outline)
    digest = hashlib.sha256(content).hexdigest()
    OutlineCopy(incident=incident, basis=basis, made_at=now, digest=digest, content=content).save()


def _outline(impact: Impact, standing: Standing | None) -> Outline:
    if standing:
        with suppress(OutlineCopy.DoesNotExist):
            return StoredOutline(impact, standing.digest)
    if len(impact.affected) >= LARGE:
        work_wish(OutlineCopy.TASK, number=impact.incident.pk)
    return Outline(impact)
