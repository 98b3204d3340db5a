from graphs.models.catalog import Criticality, Dataset, Job, Team
from graphs.models.imports import Import, ImportChunk
from graphs.models.rows import Block, LinkBlock, RowBlock, RowSet, StoredDiff
from graphs.models.runs import Edge, Run, Version

__all__ = [
    "Block",
    "Criticality",
    "Dataset",
    "Edge",
    "Import",
    "ImportChunk",
    "Job",
    "LinkBlock",
    "RowBlock",
    "RowSet",
    "Run",
    "StoredDiff",
    "Team",
    "Version",
]
