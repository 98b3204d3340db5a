"""`backtrail.record`."""

from collections.abc import Mapping
from os import PathLike

from backtrail._record.destinations import destination
from backtrail._record.draft import Draft, run_facts
from backtrail._record.fields import Moment
from backtrail._record.privacy import Privacy
from backtrail._record.reports import Kind
from backtrail._record.run import Columns, Run
from backtrail._send.sender import WAIT


def record(
    pipeline: str,
    *,
    run: str | None = None,
    namespace: str = "default",
    kind: Kind = "ordinary",
    healthy: bool = False,
    interval: tuple[Moment, Moment] | None = None,
    started_at: Moment | None = None,
    finished_at: Moment | None = None,
    code_version: str | None = None,
    parameters: Mapping[str, object] | None = None,
    ran_by: str | None = None,
    log_url: str | None = None,
    hashed: Columns = (),
    omit: Columns = (),
    hash_key: str | None = None,
    out: str | PathLike[str] | None = None,
    url: str | None = None,
    token: str | None = None,
    wait: float = WAIT,
) -> Run:
    """Records the stages of a `with` block; then writes them to `out`, or else sends them.

    A wrong argument or setting raises `BacktrailError`. Data, disks and servers never do.
    """
    facts = run_facts(
        pipeline,
        run,
        namespace,
        kind=kind,
        healthy=healthy,
        interval=interval,
        started_at=started_at,
        finished_at=finished_at,
        code_version=code_version,
        parameters=parameters,
        ran_by=ran_by,
        log_url=log_url,
    )
    privacy, to = Privacy.of(hashed, omit, hash_key), destination(out, url, token, wait)
    return Run(Draft(facts, privacy), to)
