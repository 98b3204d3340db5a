from graphs.models.backfills import Backfill, ExceptionRow
from graphs.models.catalog import Alias, Criticality, Dataset, Declaration, Document, Job
from graphs.models.entities import Checkpoint, Entity, EntityEvent, EntityLink, Projection
from graphs.models.erasures import Erasure, Holding
from graphs.models.events import Event, Rejection
from graphs.models.flows import DismissedReader, ManualFlow, Readership, ReadLog
from graphs.models.imports import Import, ImportChunk
from graphs.models.marks import Certainty, Mark
from graphs.models.retention import MeasuredUsage, Retention
from graphs.models.rows import Block, LinkBlock, RowBlock, RowSet, StoredDiff, StoredProfile
from graphs.models.runs import Assertion, Run
from graphs.models.sensitive import ColumnTag, Purge
from graphs.models.specs import Spec, SpecField
from graphs.models.teams import Claim, SourceRule, Team
from graphs.models.versions import Edge, Read, Version

__all__ = [
    "Alias",
    "Assertion",
    "Backfill",
    "Block",
    "Certainty",
    "Checkpoint",
    "Claim",
    "ColumnTag",
    "Criticality",
    "Dataset",
    "Declaration",
    "DismissedReader",
    "Document",
    "Edge",
    "Entity",
    "EntityEvent",
    "EntityLink",
    "Erasure",
    "Event",
    "ExceptionRow",
    "Holding",
    "Import",
    "ImportChunk",
    "Job",
    "LinkBlock",
    "ManualFlow",
    "Mark",
    "MeasuredUsage",
    "Projection",
    "Purge",
    "Read",
    "ReadLog",
    "Readership",
    "Rejection",
    "Retention",
    "RowBlock",
    "RowSet",
    "Run",
    "SourceRule",
    "Spec",
    "SpecField",
    "StoredDiff",
    "StoredProfile",
    "Team",
    "Version",
]
