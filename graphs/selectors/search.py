"""One search across datasets, jobs and runs."""

from dataclasses import dataclass
from typing import TypeVar

from django.db.models import QuerySet
from django.db.models.functions import Length

from graphs.models import Dataset, Job, Run
from graphs.selectors.datasets import datasets
from graphs.selectors.jobs import JobProfile, job_profiles, jobs, runs
from graphs.selectors.profiles import Profile, profiles_of

N = TypeVar("N", Job, Dataset)

_SHOWN = 10


@dataclass(frozen=True)
class Matches:
    counts: dict[str, int]
    datasets: list[Profile]
    jobs: list[JobProfile]
    runs: list[Run]


def search(*, q: str) -> Matches:
    of_datasets, of_jobs, of_runs = datasets(q=q), jobs(q=q), runs(q=q)
    return Matches(
        {"datasets": of_datasets.count(), "jobs": of_jobs.count(), "runs": of_runs.count()},
        profiles_of(_closest(of_datasets)),
        job_profiles(_closest(of_jobs)),
        list(of_runs[:_SHOWN]),
    )


def _closest(found: QuerySet[N]) -> list[N]:
    """The less there is to a name besides the words sought, the likelier it was meant."""
    return list(found.order_by(Length("name"), "name", "namespace")[:_SHOWN])
