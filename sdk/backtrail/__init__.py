"""What pipelines import to record their runs and records, and to ask the gate.

The names below and `backtrail.airflow.GateSensor` are public. Whatever starts with an underscore
is not.
"""

from backtrail._columns.call import commit_info
from backtrail._entities import Entities
from backtrail._errors import BacktrailError
from backtrail._gate.answers import Answer, Pause
from backtrail._gate.call import gate
from backtrail._record.call import record
from backtrail._record.columns import using
from backtrail._record.relations import Relation, group, join, offset, pairs, same_key
from backtrail._record.run import Run

__all__ = [
    "Answer",
    "BacktrailError",
    "Entities",
    "Pause",
    "Relation",
    "Run",
    "commit_info",
    "gate",
    "group",
    "join",
    "offset",
    "pairs",
    "record",
    "same_key",
    "using",
]
