"""Records what a dbt project's tables hold now, and how their rows came about."""

import logging
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from backtrail._capture import guesses, keys, report, selection, warehouses
from backtrail._capture.artifacts import Artifacts
from backtrail._capture.stages import Scope, Stages
from backtrail._capture.survey import Survey
from backtrail._dbt import names
from backtrail._errors import BacktrailError
from backtrail._record.destinations import destination
from backtrail._record.draft import Draft, check_size, run_facts
from backtrail._record.privacy import Privacy
from backtrail._send.sender import Outcome
from backtrail._text import plain

logger = logging.getLogger("backtrail")


def capture(given: Namespace) -> Outcome | None:
    artifacts = Artifacts.read(Path(given.project_dir).absolute(), given.target_path)
    target = warehouses.find_target(
        artifacts, given.profiles_dir, given.profile, given.target, given.vars
    )
    scope = Scope(
        selected=selection.selected(artifacts, given.select, given.exclude),
        exposed=artifacts.exposed,
        namespace=given.namespace or names.namespace(target),
        period=given.period and tuple(day.isoformat() for day in given.period),
        budget=given.max_rows,
    )
    facts = run_facts(
        artifacts.project,
        given.run,
        given.environment or target["name"],
        healthy=given.healthy and _went_well(artifacts),
        interval=given.period,
        code_version=given.code_version,
        parameters={"dbt_invocation_id": artifacts.manifest["metadata"].get("invocation_id")},
    )
    to = None if given.dry_run else destination(given.out, None, None, given.wait)

    with closing(warehouses.connect(target, artifacts.folder)) as connection:
        survey = _surveyed(artifacts, connection)
        draft = Draft(facts, Privacy() if to is None else _privacy(survey, given))
        with closing(draft.spool):
            stages = Stages(survey, scope, draft.spool)
            if not any(model.table for model in stages.models):
                raise BacktrailError(
                    "None of the selected tables exists. Is it the build's --target?"
                )
            check_size(len(stages.models))
            if to is None:
                print("\n".join(report.dry_run(stages)))
                return None
            with survey.engine.session():
                draft.add_captured(stages.captured())
            draft.outlines += stages.outlines() if draft.privacy else ()
            connection.close()  # DuckDB's lock would keep dbt out while the run is sent.
            print("\n".join(report.summary(stages, draft.stages)), flush=True)
            return draft.deliver(to)


def _surveyed(artifacts: Artifacts, connection: object) -> Survey:
    """All of the project, so that keys and private columns do not depend on the selection."""
    survey = Survey(artifacts, connection)
    guesses.ignored(survey)
    keys.choose(survey, artifacts.tests)
    guesses.values_and_periods(survey)
    return survey


def _privacy(survey: Survey, given: Namespace) -> Privacy:
    metas = [model.meta for model in survey.models.values()]
    hashed = [*given.hashed, *(column for meta in metas for column in meta.hashed)]
    return Privacy.of(hashed, [*given.omit, *(c for meta in metas for c in meta.omit)], None)


def _went_well(artifacts: Artifacts) -> bool:
    if failures := artifacts.failures:
        logger.warning(
            "The run is not marked healthy: dbt failed or skipped %s.", plain(failures[0])
        )
    return not failures
