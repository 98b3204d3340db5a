"""One search for whatever an on-call may have been told the name of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from graphs.analysis import frames
from graphs.analysis.cells import canonical_key
from graphs.models import Dataset, Job, Run, Team
from graphs.rows.store import StoredRecord
from graphs.selectors.datasets import datasets
from graphs.selectors.jobs import JobProfile, job_profiles, jobs, runs
from graphs.selectors.matching import matching, words_of
from graphs.selectors.pipelines import newest_run_ids
from graphs.selectors.profiles import Profile, profiles_of
from graphs.selectors.teams import teams
from triage.selectors.change_subjects import Subject, columns_named
from triage.selectors.incidents import Tally, incidents, tallies
from triage.selectors.quotes import IncidentVeil

T = TypeVar("T")
N = TypeVar("N", Job, Dataset)

PIPELINES_SEARCHED = 10
_SHOWN = 10
_INCIDENTS_READ = 500


@dataclass(frozen=True)
class Found(Generic[T]):
    count: int
    best: Sequence[T]


class KeyMatch(NamedTuple):
    run: Run
    stage: str
    """The first that has such a row."""


@dataclass(frozen=True)
class Matches:
    incidents: Found[Tally]
    row_keys: Found[KeyMatch]
    datasets: Found[Profile]
    columns: Found[Subject]
    jobs: Found[JobProfile]
    runs: Found[Run]
    teams: Found[Team]

    @property
    def counts(self) -> dict[str, int]:
        return {kind: found.count for kind, found in vars(self).items()}

    def __bool__(self) -> bool:
        return any(self.counts.values())


def search(*, q: str, veil: IncidentVeil) -> Matches:
    of_datasets, of_jobs, of_runs = datasets(q=q), jobs(q=q), runs(q=q)
    of_teams = teams().filter(matching(q, "name"))
    keys, columns = list(_row_keys(q, veil)), columns_named(q)
    return Matches(
        _incidents(q, veil),
        Found(len(keys), keys),
        Found(of_datasets.count(), profiles_of(_closest(of_datasets))),
        Found(len(columns), columns[:_SHOWN]),
        Found(of_jobs.count(), job_profiles(_closest(of_jobs))),
        Found(of_runs.count(), list(of_runs[:_SHOWN])),
        Found(of_teams.count(), list(of_teams[:_SHOWN])),
    )


def _closest(found: QuerySet[N]) -> list[N]:
    """The less there is to a name besides the words sought, the likelier it was meant."""
    return list(found.order_by(Length("name"), "name", "namespace")[:_SHOWN])


def _incidents(q: str, veil: IncidentVeil) -> Found[Tally]:
    """By number, or by the title as the reader sees it: a match must give no hidden cell away."""
    number, words = q.removeprefix("#"), words_of(q.casefold())
    pk = int(number) if number.isdecimal() and len(number) < 10 else 0
    likely = incidents().filter(matching(q, "title") | Q(pk=pk) if q else Q())
    found = [
        each
        for each in likely[:_INCIDENTS_READ]
        if each.pk == pk or all(word in veil.text(each.pk, each.title).casefold() for word in words)
    ]
    return Found(len(found), tallies(found[:_SHOWN]))


def _row_keys(q: str, veil: IncidentVeil) -> Iterator[KeyMatch]:
    """A key or its first parts, in the newest run of each pipeline that has run lately."""
    newest = list(newest_run_ids()[: PIPELINES_SEARCHED if q else 0])
    key, record = frames.join_key(canonical_key(frames.typed_key(q))), StoredRecord()
    for run in Run.objects.filter(uid__in=newest).select_related("job").newest_first():
        stages = (s for s in record.stages_of(run.uid) if not (s.part_of or s.expired_at))
        holding = (s for s in stages if not veil.hides_key(s) and record.table(s).begins(key))
        if stage := next(holding, None):
            yield KeyMatch(run, stage.name)
