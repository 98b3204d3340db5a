"""The answers that are stored and served. docs/concepts/traces.md explains the fields."""

from typing import TypedDict

from graphs.analysis.owners import NearestOwner

UNKNOWN = "unknown"
"""The status of a row that could not be compared, since rows have expired."""


class Group(TypedDict):
    id: str
    status: str
    count: int


class Place(TypedDict):
    stage: str
    pipeline: str
    run: str
    namespace: str
    dataset: str
    owner: str | None
    nearest_owner: NearestOwner | None


class Measure(TypedDict):
    counted: str
    now: float | None
    usual: float | None
    series: list[float | None]
    """In step with the points of the trace's history, where it has one."""


class Finding(Place):
    version_id: str
    baseline_run_id: str | None
    kind: str
    count: int
    keys: list[list[str]]
    keys_of: str
    periods: list[str]
    columns: list[str]
    group: str | None
    listed: int
    segment: dict[str, str | None] | None
    share: float
    evidence: str
    measure: Measure | None


class Gap(Place):
    reason: str
    input: str | None
    input_dataset: str | None
    count: int
    note: str | None
    expired_at: str | None


class Superset(TypedDict):
    stage: str
    input: str
    note: str | None


class CodeChange(TypedDict):
    stage: str
    now: str
    baseline: str


class TracedStage(Place):
    rows: int
    looked_at: int
    extent: str
    differ: int
    within_band: int
    inputs: list[str]
    groups: list[Group]


class Point(TypedDict):
    period: str
    run: str
    key: list[str]
    value: float | None
    low: float | None
    high: float | None
    is_reference: bool


class History(TypedDict):
    period: str
    compared_with: str
    references: list[str]
    references_missing: list[str]
    low: float | None
    high: float | None
    is_off: bool
    has_shifted: bool
    rewritten_since: str | None
    points: list[Point]
    stages_unchecked: list[str]


class Loss(TypedDict):
    input: str
    keys: int
    unfed: int
    usual_share: float | None


class Account(TypedDict):
    stage: str
    rows: int
    usual_rows: float | None
    repeats: int
    losses: list[Loss]


class NewData(TypedDict):
    stage: str
    count: int
    periods: list[str]
    periods_unchecked: list[str]
    group: str


class TraceResult(TypedDict):
    against: str
    verdict: str
    no_baseline_because: str | None
    status_of_row: str
    value: float | None
    baseline_value: float | None
    value_column: str | None
    baseline_value_column: str | None
    findings: list[Finding]
    loss_stage: str | None
    for_supplier: bool
    looked_at: dict[str, int]
    ancestors: dict[str, int] | None
    rows_in_run: int
    gaps: list[Gap]
    code_changes: list[CodeChange]
    stages: list[TracedStage]
    supersets: list[Superset]
    history: History | None
    accounting: list[Account]
    new_data: list[NewData]


class ComparedStage(TypedDict):
    stage: str
    owner: str | None
    rows: int | None
    baseline_rows: int | None
    links: int | None
    baseline_links: int | None
    key_changed: bool
    groups: list[Group]
    columns_changed: list[str]
    columns_added: list[str]
    columns_removed: list[str]
    links_unknown: list[str]
    code_change: CodeChange | None


class ComparisonResult(TypedDict):
    stages: list[ComparedStage]


class ServedOutput(TypedDict):
    namespace: str
    dataset: str
    version: str
    pipeline: str
    run: str
    stage: str
    groups: list[Group]
    """Those of touched, unknown and untouched that have any rows."""
