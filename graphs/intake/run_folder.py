"""Imports a run folder. All of it is read and checked before anything is written."""

import hashlib
from dataclasses import asdict, replace

import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import KEY
from graphs.analysis.record import Expired
from graphs.intake.controls import with_controls_placed
from graphs.intake.folders import Folder
from graphs.intake.linking import Keys, read_links
from graphs.intake.manifest import InputEntry, Manifest, StageEntry, read_manifest
from graphs.intake.tables import read_table
from graphs.intake.tables.raw import PLACE, RawTable
from graphs.intake.tables.spelling import Spelling
from graphs.models import Edge, Run
from graphs.rows.link_blocks import pack_links
from graphs.rows.row_blocks import pack_rows
from graphs.rows.store import StoredRecord
from graphs.selectors.versions import version_with_rows
from graphs.services.drafts import InputDraft, RunDraft, StageDraft, VersionName
from graphs.services.runs import run_record
from lineage_core import limits
from lineage_core.progress import Progress, unwatched
from lineage_core.wording import did_you_mean

_READING = 0.9  # Of the whole import's time, roughly.
_LISTED_BYTES = 20_000  # Five years of days. The list is read with the stage.


def import_folder(
    folder: Folder, *, actor: str, progress: Progress = unwatched
) -> tuple[Run, bool]:
    """Returns the run, and whether it is new."""
    draft = _Reader(folder, read_manifest(folder), progress).draft()
    return run_record(
        draft=draft,
        actor=actor,
        progress=lambda step, done: progress(step, _READING + done * (1 - _READING)),
    )


def _can_be_listed(periods: pl.Series) -> bool:
    return periods.str.len_bytes().sum() <= _LISTED_BYTES


class _Reader:
    """Holds one stage's rows at a time, and of the others only the keys still to be linked to."""

    def __init__(self, folder: Folder, manifest: Manifest, progress: Progress) -> None:
        self._folder, self._manifest, self._progress = folder, manifest, progress
        self._keys: dict[str | VersionName, Keys] = {}
        self._warnings = list(manifest.warnings)
        self._files_read = 0
        self._files = sum(1 + len(stage.inputs) for stage in manifest.stages)

    def draft(self) -> RunDraft:
        entries = self._manifest.stages
        last_reader = {via.source: entry for entry in entries for via in entry.inputs}
        for via in (via for entry in entries for via in entry.inputs if via.links):
            if isinstance(via.source, VersionName):  # Refused before the long work, not after.
                version_with_rows(**asdict(via.source))
        stages = []
        for entry in entries:
            stage = self._stage(entry)
            stages.append(replace(stage, inputs=[self._input(entry, via) for via in entry.inputs]))
            self._keys = {
                s: k for s, k in self._keys.items() if last_reader.get(s, entry) is not entry
            }
        return RunDraft(self._manifest.facts, stages, self._manifest.healthy, self._warnings)

    def _stage(self, entry: StageEntry) -> StageDraft:
        layout = entry.facts.layout
        table = read_table(
            entry.rows,
            self._read(entry.rows),
            needs=layout.key,
            spelling=entry.spelling,
            value=layout.value,
        )
        rows = table.frame.with_columns(frames.joined(layout.key).alias(KEY))
        too_long = rows.filter(pl.col(KEY).str.len_bytes() > limits.KEY_BYTES)
        if too_long.height:
            raise table.error(too_long[PLACE][0], f"a key may hold {limits.KEY_BYTES:,} bytes.")
        self._warn_of_columns(entry, table)
        facts, warnings = with_controls_placed(entry.facts, table)
        self._warnings += warnings
        packed = pack_rows(rows)
        key = {column: table.spellings[column] for column in layout.key}
        self._keys[entry.facts.name] = Keys(entry.facts.name, key, packed.keys)
        magnitudes = frames.number(frames.cell(rows, layout.value)).abs()
        periods = frames.distinct(rows, layout.period)
        return StageDraft(
            facts=facts,
            columns=frames.columns_of(rows),
            row_count=rows.height,
            typical_value=rows.select(frames.number(magnitudes.mean())).item(),
            periods=periods.sort().to_list() if _can_be_listed(periods) else None,
            fingerprint=packed.fingerprint,
            blocks=packed.blocks,
            inputs=[],
        )

    def _input(self, entry: StageEntry, via: InputEntry) -> InputDraft:
        told = via.source, via.watermark, via.is_superset, via.reason
        if via.links is None:
            return InputDraft(*told)
        try:
            children, parents = self._keys[entry.facts.name], self._keys_of(via.source)
        except Expired as expiry:
            self._warnings.append(f"{expiry.message} So {via.links} was not read or recorded.")
            return InputDraft(*told, link_digest=self._digest_on_record(entry, via))
        links = read_links(via.links, self._read(via.links), children, parents, entry.spelling)
        digest = hashlib.sha256(links.astype("<i8", copy=False).data).hexdigest()
        blocks = tuple(pack_links(links))
        return InputDraft(*told, len(links), digest, blocks)

    def _digest_on_record(self, entry: StageEntry, via: InputEntry) -> str:
        """Links that can no longer be checked do not turn a repeated import into a conflict."""
        assert isinstance(via.source, VersionName)
        facts, source = self._manifest.facts, version_with_rows(**asdict(via.source))
        stage = Run.uid_for(facts.namespace, facts.pipeline, facts.run, entry.facts.name)
        edges = Edge.objects.of_rows().filter(run__uid=stage, source__dataset=source.dataset_id)
        return (
            edges.filter(source__name=source.name).values_list("link_digest", flat=True).first()
            or ""
        )

    def _keys_of(self, source: str | VersionName) -> Keys:
        if isinstance(source, VersionName) and source not in self._keys:
            record = StoredRecord()
            stage = record.stage(version_with_rows(**asdict(source)).pk)
            rows = record.table(stage).everything()
            key = dict.fromkeys(stage.layout.key, Spelling())
            self._keys[source] = Keys.from_rows(source, key, rows)
        return self._keys[source]

    def _read(self, file: str) -> bytes:
        self._progress(f"Reading {file}", _READING * self._files_read / self._files)
        self._files_read += 1
        return self._folder.read(file)

    def _warn_of_columns(self, entry: StageEntry, table: RawTable) -> None:
        """No refusal: a column gone or garbled may be the very fault that is to be traced."""
        layout, rows = entry.facts.layout, table.frame
        columns = frames.columns_of(rows)
        roles = [("value", layout.value), ("period", layout.period)]
        for role, column in roles + [("ignored", column) for column in layout.ignore]:
            if column and rows.height and column not in columns:
                hint = did_you_mean(column, columns)
                self._warnings.append(f"{table.file} lacks the {role} column {column!r}.{hint}")
        value = frames.cell(rows, layout.value)
        odd = rows.select(PLACE, cell=value).drop_nulls()
        if (odd := odd.filter(frames.number(pl.col("cell")).is_null())).height:
            place, cell = odd.row(0)
            problem = f"{cell[:80]!r} is not a number. Such cells in this column: {odd.height:,}."
            self._warnings.append(table.error(place, problem, column=layout.value).message)
