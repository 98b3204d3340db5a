"""A few rows of docs/operations/faults.md. `make faults` runs them all."""

import pytest

from tests.faults.suite import run_all
from tests.faults.trials import TRIALS

QUICK = {
    "kill -9 Redis and the worker / All 4; import writing / PostgreSQL",
    "Crash PostgreSQL / 4 requests / PostgreSQL",
    "Two responders at once / An incident / PostgreSQL",
}


@pytest.mark.postgres
@pytest.mark.timeout(600)
def test_nothing_is_lost_or_done_twice():
    outcomes = {str(t): outcome for t, outcome in run_all([t for t in TRIALS if str(t) in QUICK])}
    assert outcomes.keys() == QUICK
    for name, outcome in outcomes.items():
        assert not outcome.failure, f"{name}: {outcome.failure}\n{outcome.details}"
