"""Whether a table may be read, told before it takes any memory."""

from graphs.intake.errors import over_limit
from lineage_core import limits, memory

# Bytes of memory that an import takes, measured on tables of several shapes and rounded up.
PER_BYTE, PER_ROW, PER_CELL = 7, 120, 48

CELLS_AT_ONCE = 2**18
"""Of those held as Python objects, which take far more."""


def check_room(file: str, limit: int, *, size: int, rows: int = 0, cells: int = 0) -> None:
    """`size` is that of its text. An empty cell counts as a byte, as it does in CSV."""
    if rows > limits.ROWS_PER_FILE:
        raise over_limit(file, limits.ROWS_PER_FILE, "rows")
    if max(size, cells) > limit:
        raise over_limit(file, limit // limits.MB, "MB, once inflated")
    memory.require(file, PER_BYTE * size + PER_ROW * rows + PER_CELL * cells)


def check_lines(file: str, text: str) -> None:
    start = 0
    while len(text) - start > limits.LINE_LENGTH:
        if not (start := text.rfind("\n", start, start + limits.LINE_LENGTH + 1) + 1):
            raise over_limit(file, limits.LINE_LENGTH, "characters in a line")
