"""A file of the rows that a backfill or migration could not carry over."""

from graphs.analysis import frames
from graphs.analysis.backfills import REASON, Exceptions
from graphs.intake.errors import over_limit
from graphs.intake.tables import read_table
from graphs.intake.tables.raw import PLACE
from graphs.intake.tables.spelling import Spelling
from lineage_core import limits


def read_exceptions(file: str, data: bytes) -> Exceptions:
    """No locale's dates or decimals are respelled: a bad one may be why the row is here."""
    as_text, limit = Spelling("text", "text"), limits.EXCEPTION_FILE_BYTES
    frame = read_table(file, data, needs=[REASON], spelling=as_text, limit=limit).frame
    if frame.height > limits.EXCEPTION_ROWS:
        raise over_limit(file, limits.EXCEPTION_ROWS, "exception rows")
    return Exceptions(frames.columns_of(frame), frame.drop(PLACE).rows())
