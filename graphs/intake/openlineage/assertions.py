"""The tests that a run reports. dbt calls a skipped test a failure, and we do not."""

from collections.abc import Iterator

from graphs.intake.loose import Loose
from graphs.intake.openlineage.accumulate import Accumulated
from graphs.models import Assertion, Run

Outcome = Assertion.Outcome

_STATUSES = {"PASS": Outcome.PASSED, "SUCCESS": Outcome.PASSED, "SKIP": Outcome.SKIPPED}


def assertions_in(told: Accumulated, run: Run) -> Iterator[Assertion]:
    named = set()
    for dataset, use in [*told.inputs.items(), *told.outputs.items()]:
        for given in Loose(use.facets)["dataQualityAssertions"]["assertions"]:
            name = given["name"].text or given["assertion"].text
            if name and given["success"].flag is not None:
                named.add(name)
                outcome = _outcome(given, run, from_dbt=_is_dbt(told))
                yield Assertion(
                    run=run, dataset_id=dataset.id, outcome=outcome, **_about(given, name)
                )
    for given in Loose(told.run_facets)["test"]["tests"]:
        if (name := given["name"].text) and name not in named:
            status = given["status"].word.removesuffix("PED").removesuffix("ED")
            yield Assertion(
                run=run, outcome=_STATUSES.get(status, Outcome.FAILED), **_about(given, name)
            )


def was_skipped(told: Accumulated, run: Run, assertions: list[Assertion]) -> bool:
    """Whether dbt left this model or these tests out, because something upstream had failed."""
    if not _is_dbt(told) or run.error or run.state in (Run.State.RUNNING, Run.State.COMPLETE):
        return False
    outcomes = {assertion.outcome for assertion in assertions}
    if outcomes:
        return Outcome.FAILED not in outcomes and Outcome.SKIPPED in outcomes
    return run.state == Run.State.ABORTED and run.started_at == run.finished_at


def _is_dbt(told: Accumulated) -> bool:
    integration = Loose(told.job_facets)["jobType"]["integration"].word
    return integration == "DBT" or "dbt_version" in told.run_facets


def _outcome(given: Loose, run: Run, *, from_dbt: bool) -> Outcome:
    if given["success"].flag:
        return Outcome.PASSED
    unmeasured = not given["actual"] and not run.error
    skipped = from_dbt and (run.state == Run.State.ABORTED or unmeasured)
    return Outcome.SKIPPED if skipped else Outcome.FAILED


def _about(given: Loose, name: str) -> dict[str, str]:
    return {"name": name} | {f: given[f].text for f in ("column", "severity", "expected", "actual")}
