"""Geometry for the charts that templates draw as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphs.selectors.versions import Described


@dataclass(frozen=True)
class Bar:
    """In percent of the chart, from its top left."""

    of: Described
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    most: int


def row_count_chart(newest_first: Sequence[Described]) -> Chart | None:
    """A write with no count keeps its place, so that a failed night shows as a hole."""
    most = max(
        (each.row_count for each in newest_first if each.row_count is not None), default=None
    )
    if most is None or len(newest_first) < 2:
        return None
    slot, bars = 100 / len(newest_first), []
    for place, each in enumerate(reversed(newest_first)):
        height = max(100 * (each.row_count or 0) / (most or 1), 3)
        bars.append(
            Bar(each, *(round(n, 2) for n in (place * slot, 100 - height, slot * 0.8, height)))
        )
    return Chart(bars, most)
