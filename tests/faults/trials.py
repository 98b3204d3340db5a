"""The rows of the table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.faults import faults, holds, scenarios
from tests.faults.client import ACTIVITIES
from tests.faults.responders import two_responders
from tests.faults.rig import POSTGRES, SQLITE


@dataclass(frozen=True)
class Trial:
    fault: str
    during: str
    database: str
    run: Callable
    small: str | None = None
    """The rig's folder that is on a small disk."""

    def __str__(self):
        return f"{self.fault} / {self.during} / {self.database}"


def _on_postgres(name, scenario, *during, small=None, **options):
    for each in during:
        if each == "requests":
            words, hold = "4 requests", holds.four_requests
        else:
            words, hold = f"All 4; {each} writing", partial(holds.all_four, writer=each)
        yield Trial(name, words, POSTGRES, partial(scenario, hold=hold, **options), small)


def _on_sqlite(name, scenario, small=None, **options):
    for each in ACTIVITIES:
        hold = partial(holds.one_on_sqlite, writer=each)
        yield Trial(name, each.capitalize(), SQLITE, partial(scenario, hold=hold, **options), small)


def _on_both(name, during, scenario):
    return [Trial(name, during, database, scenario) for database in (POSTGRES, SQLITE)]


_WRITERS = ("ingest", "import", "marking")
_refused, _ridden = scenarios.refused_meanwhile, scenarios.ridden_out
_no_worker, _full = scenarios.with_no_worker, scenarios.on_a_full_disk

TRIALS = [
    *_on_postgres(
        "kill -9 the web process", _refused, "requests", "import", fault=faults.web_killed
    ),
    *_on_postgres("kill -9 the worker", _no_worker, *_WRITERS, fault=faults.worker_killed),
    *_on_sqlite("kill -9 the embedded server", _refused, fault=faults.web_killed),
    *_on_postgres("Freeze a worker past its lease", _ridden, *_WRITERS, fault=faults.worker_frozen),
    *_on_postgres("Stop Redis", _ridden, "ingest", fault=faults.redis_stopped),
    *_on_postgres("Freeze Redis", _ridden, "import", fault=faults.redis_frozen),
    *_on_postgres("Empty Redis", _ridden, "marking", fault=faults.redis_emptied),
    *_on_postgres(
        "kill -9 Redis and the worker", _no_worker, "import", fault=faults.redis_and_worker_killed
    ),
    *_on_postgres(
        "Restart PostgreSQL", _refused, "requests", "ingest", fault=faults.postgres_restarted
    ),
    *_on_postgres(
        "Crash PostgreSQL", _refused, "requests", *_WRITERS, fault=faults.postgres_crashed
    ),
    *_on_postgres("Fill the database's disk", _full, "requests", "import", small="data"),
    *_on_sqlite("Fill the database's disk", _full, small="home"),
    Trial(
        "Fill the temporary folder",
        "Import",
        POSTGRES,
        partial(_full, hold=holds.copying_an_upload),
        "temporary",
    ),
    Trial(
        "Two workers and two web processes",
        "All 4; import writing",
        POSTGRES,
        scenarios.two_of_each,
    ),
    *_on_both("A task that always fails", "Import", scenarios.failing_for_good),
    Trial("kill -9 three workers in turn", "Import", POSTGRES, scenarios.killing_each_worker),
    *_on_both("6 imports of 100,000 rows", "Trace", scenarios.behind_big_imports),
    *_on_both("Two responders at once", "An incident", two_responders),
]
