from graphs.models.catalog import Alias, Criticality, Dataset, Declaration, Document, Job
from graphs.models.events import Event, Rejection
from graphs.models.imports import Import, ImportChunk
from graphs.models.marks import Certainty, Mark
from graphs.models.rows import Block, LinkBlock, RowBlock, RowSet, StoredDiff, StoredProfile
from graphs.models.runs import Assertion, Run
from graphs.models.sensitive import ColumnTag, Purge
from graphs.models.specs import Spec, SpecField
from graphs.models.teams import Claim, SourceRule, Team
from graphs.models.versions import Edge, Read, Version
from graphs.models.flows import *  # isort: skip # noqa: F403
from graphs.models.entities import *  # isort: skip # noqa: F403
from graphs.models.backfills import *  # isort: skip # noqa: F403
from graphs.models.retention import *  # isort: skip # noqa: F403
from graphs.models.erasures import *  # isort: skip # noqa: F403

__all__ = [
    "Alias",
    "Assertion",
    "Block",
    "Certainty",
    "Claim",
    "ColumnTag",
    "Criticality",
    "Dataset",
    "Declaration",
    "Document",
    "Edge",
    "Event",
    "Import",
    "ImportChunk",
    "Job",
    "LinkBlock",
    "Mark",
    "Purge",
    "Read",
    "Rejection",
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
