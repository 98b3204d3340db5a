"""A run that has been read and checked, and is ready to be recorded."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from graphs.analysis.backfills import Exceptions
from graphs.analysis.derivations import ColumnEdge
from graphs.analysis.names import Name
from graphs.analysis.record import Expectations, Layout
from graphs.rows.codec import Payload
from graphs.rows.link_blocks import PackedLinks
from graphs.rows.row_blocks import PackedRows


@dataclass(frozen=True)
class VersionName:
    namespace: str
    dataset: str
    version: str

    def __str__(self) -> str:
        return f"{self.dataset}@{self.version}"

    @property
    def name(self) -> Name:
        return Name(self.namespace, self.dataset)


@dataclass(frozen=True)
class RunFacts:
    namespace: str
    pipeline: str
    run: str
    started_at: datetime | None
    finished_at: datetime
    interval_start: datetime | None
    interval_end: datetime | None
    code_version: str
    parameters: dict[str, str]
    ran_by: str
    log_url: str
    report: dict[str, Any] = field(default_factory=dict)
    """Of a backfill or migration."""
    exceptions: Exceptions | None = None


@dataclass(frozen=True)
class StageFacts:
    name: str
    writes: VersionName
    layout: Layout
    type: str
    is_copy: bool
    names_its_version: bool
    mode: str
    partition: str
    criticality: str
    served: bool
    owner: str
    code_version: str
    openlineage_id: str
    rows_failed: int | None
    contract_version: str
    corrects: str
    expects: Expectations
    part_of: str
    derived: list[str]
    """The columns whose lineage is given."""
    column_edges: list[ColumnEdge]
    sql: str


@dataclass(frozen=True)
class InputDraft:
    source: str | VersionName
    """A stage of this run, or a version that another run wrote."""
    watermark: str
    is_superset: bool
    reason: str
    link_count: int | None = None
    link_digest: str = ""
    blocks: tuple[PackedLinks, ...] = ()


@dataclass(frozen=True)
class StageDraft:
    facts: StageFacts
    columns: list[str]
    row_count: int
    typical_value: float | None
    periods: list[str] | None
    fingerprint: str
    blocks: list[PackedRows]
    inputs: list[InputDraft]

    @property
    def link_count(self) -> int:
        return sum(via.link_count or 0 for via in self.inputs)


@dataclass(frozen=True)
class RunDraft:
    facts: RunFacts
    stages: list[StageDraft]
    """Upstream first."""
    healthy: bool
    warnings: list[str]

    @property
    def payloads(self) -> list[Payload]:
        rows = [block for stage in self.stages for block in stage.blocks]
        return [*rows, *(b for stage in self.stages for via in stage.inputs for b in via.blocks)]

    @property
    def digest(self) -> str:
        """Of what the run says, however its files spell or order it. `healthy` is an opinion."""
        stages = sorted(
            _text([_given(stage.facts), stage.fingerprint, sorted(map(_input_text, stage.inputs))])
            for stage in self.stages
        )
        return hashlib.sha256(_text([_given(self.facts), stages]).encode()).hexdigest()


def _input_text(via: InputDraft) -> str:
    source = via.source if isinstance(via.source, str) else _given(via.source)
    return _text([source, via.watermark, via.link_digest, via.is_superset, via.reason])


def _given(facts: RunFacts | StageFacts | VersionName) -> dict[str, object]:
    """Empty fields are left out, so that a new optional field changes no stored digest."""
    return asdict(facts, dict_factory=lambda items: {k: v for k, v in items if v or v == 0})


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=datetime.isoformat)
