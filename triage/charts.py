"""Geometry for a trace's charts, which templates draw as SVG. All is in percent of the chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from triage.results import History, Measure, Point

_BARS = 21
_HEADROOM = 0.08
_BAND_CLIPPED_AT = 2  # Times the range of the values. A vague band must not flatten them.


@dataclass(frozen=True)
class Mark:
    point: Point
    x: float
    y: float
    left: float
    width: float
    value: float | None
    is_now: bool

    @property
    def height(self) -> float:
        return round(100 - self.y, 2)

    @property
    def is_outside(self) -> bool:
        low, high = self.point["low"], self.point["high"]
        return self.value is None or (
            low is not None and high is not None and not low <= self.value <= high
        )


@dataclass(frozen=True)
class Chart:
    marks: list[Mark]
    low: float
    high: float
    lines: Sequence[str] = ()
    bands: Sequence[str] = ()
    usual_y: float | None = None


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    count: int

    def x(self, index: float) -> float:
        return round(100 * (index + 0.5) / self.count, 2)

    def y(self, value: float | None) -> float:
        """An absent value lies on the floor."""
        part = 0 if value is None else (value - self.low) / (self.high - self.low or 1)
        return round(100 * (1 - min(max(part, 0), 1) * (1 - _HEADROOM)), 2)

    def marks(
        self, points: Sequence[Point], values: Sequence[float | None], now: str
    ) -> list[Mark]:
        width = round(80 / self.count, 2)
        return [
            Mark(
                point,
                self.x(i),
                self.y(value),
                self.x(i - 0.4),
                width,
                value,
                point["period"] == now,
            )
            for i, (point, value) in enumerate(zip(points, values, strict=True))
        ]

    def path(self, values: Sequence[tuple[int, float | None]]) -> str:
        return " ".join(f"{self.x(index)},{self.y(value)}" for index, value in values)


def value_chart(history: History) -> Chart:
    """The value in each period, on the band that was usual for it."""
    points = history["points"]
    values = [point["value"] for point in points]
    known = [0, *(value for value in values if value is not None)]
    edges = [edge for point in points for edge in (point["low"], point["high"]) if edge is not None]
    low = max(min(known + edges), _BAND_CLIPPED_AT * min(known))
    scale = _Scale(low, min(max(known + edges), _BAND_CLIPPED_AT * max(known)), len(points))
    lows, highs = (_stretches([point[edge] for point in points]) for edge in ("low", "high"))
    return Chart(
        scale.marks(points, values, history["period"]),
        scale.low,
        scale.high,
        lines=[scale.path(stretch) for stretch in _stretches(values)],
        bands=[
            scale.path([*below, *above[::-1]]) for below, above in zip(lows, highs, strict=False)
        ],
    )


def measure_chart(history: History | None, measure: Measure | None) -> Chart | None:
    """A bar for each of the periods nearest to the present, and a line at what was usual for it."""
    if not (history and measure and measure["series"]):
        return None
    now = [point["period"] for point in history["points"]].index(history["period"])
    near = slice(max(now + 1 - _BARS, 0), max(now + 1, _BARS))
    points, values = history["points"][near], measure["series"][near]
    known = [0, *(value for value in (*values, measure["usual"]) if value is not None)]
    scale = _Scale(min(known), max(known), len(points))
    marks = scale.marks(points, values, history["period"])
    return Chart(marks, scale.low, scale.high, usual_y=scale.y(measure["usual"]))


def _stretches(values: Sequence[float | None]) -> list[list[tuple[int, float | None]]]:
    runs = groupby(enumerate(values), key=lambda each: each[1] is not None)
    return [list(stretch) for is_known, stretch in runs if is_known]
