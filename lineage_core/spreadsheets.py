"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

Cells = Iterable[str | None]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NEGATIVE = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


def csv_download(name: str, rows: Iterable[Cells]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        _lines(rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.csv")},
    )


def _lines(rows: Iterable[Cells]) -> Iterator[str]:
    yield "\N{BYTE ORDER MARK}"  # Without it Excel reads UTF-8 as Windows-1252.
    for cells in rows:
        line = io.StringIO()
        csv.writer(line).writerow(_inert(cell or "") for cell in cells)
        yield line.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that looks like a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE.fullmatch(cell) else cell
