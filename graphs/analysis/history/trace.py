"""Judges one period of one series, and finds where what is unusual about it began."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graphs.analysis import frames
from graphs.analysis.history.causes import Cause, causes_among
from graphs.analysis.history.erased import Erased
from graphs.analysis.history.evidence import Counted, Evidence, Signal
from graphs.analysis.history.expectations import unmet
from graphs.analysis.history.past import Past
from graphs.analysis.history.profile import FORMAT, measure, profile_of
from graphs.analysis.history.questions import Question, question_about
from graphs.analysis.history.scans import Anomaly
from graphs.analysis.history.survey import Survey
from graphs.analysis.history.timeframe import timeframe_for
from graphs.analysis.history.usual import judge, median
from graphs.analysis.ids import Numbers
from graphs.analysis.record import Profiles, Record, Stage
from graphs.analysis.rules import Kind

UNUSUAL = 5.0  # In spreads. Thousands of segments and measures are tried, so it must be high.
_GIVEN_A_FAULT = 3.2  # Once the value itself is known to be off.
BAND = 4.5
_VALUE_ERROR = 0.01  # The least that a value is taken to wobble by.
_MATERIAL_GAP = 0.1
_RUNS_SEARCHED = 7


@dataclass(frozen=True)
class Series:
    """The target's value in every period or, with none, its rows. NaN where it is absent."""

    values: Numbers
    expected: Numbers
    low: Numbers
    high: Numbers
    z: float

    @property
    def gap(self) -> float:
        """As a signed fraction of what was expected."""
        now, usual = np.nan_to_num(self.values[-1]), self.expected[-1]
        return float((now - usual) / abs(usual or now or 1))

    @property
    def is_off(self) -> bool:
        now, usual = self.values[-1], self.expected[-1]
        if np.isnan(now):
            return bool(not np.isnan(self.values[:-1][-14:]).any())
        return bool(abs(self.z) >= BAND and abs(now - usual) >= _MATERIAL_GAP * abs(usual))

    @property
    def has_shifted(self) -> bool:
        """It is outside its band, as it has been in most of the last few periods."""
        now = self.values[-1]
        return bool(abs(self.z) < BAND and (now < self.low[-1] or now > self.high[-1]))


@dataclass(frozen=True)
class Explanation:
    question: Question
    survey: Survey | None
    """None if the period cannot be placed in time."""
    series: Series | None = None
    """None with too little history."""
    causes: list[Cause] = field(default_factory=list)
    key_recurs: bool = True
    erased: Mapping[Stage, int] = field(default_factory=dict)
    """Where erased rows may hide a cause, and how many they are."""

    @property
    def gap(self) -> float:
        return self.series.gap if self.series else 0

    @property
    def no_baseline_because(self) -> str | None:
        if self.survey is None:
            return "period_unreadable"
        if not self.key_recurs:
            return "key_does_not_recur"
        if self.series is None and self.question.stage not in self.erased:
            return "period_unfinished" if self.survey.time.is_unfinished else "too_little_history"
        return None


class History:
    """That of one run. It keeps the profiles that it has read, for the next question."""

    def __init__(self, record: Record, past: Past) -> None:
        self._record, self._past = record, past
        self._profiles: dict[tuple[str, ...], Profiles] = {}

    def of_row(self, stage: Stage, key: Sequence[str]) -> Explanation:
        question = question_about(self._record, stage, key)
        if stage.layout.period and question.period is None:
            return Explanation(question, None)
        if self._recurs(stage, key):
            return self.of_part(question)
        # An order has no history of its own. That of its period is still worth seeing.
        return replace(self.declared(question._replace(scope={})), key_recurs=False)

    def of_part(self, question: Question) -> Explanation:
        if (survey := self._survey(question)) is None:
            return Explanation(question, None)
        erased, signals = Erased(survey), list(_declared(survey))
        is_comparable = survey.time.has_history and not erased.hides_the_value
        series = series_of(survey) if is_comparable else None
        if series:
            signals = _merged(signals, survey.signals(UNUSUAL))
        causes = causes_among(erased.beyond(signals), survey)
        if series and series.is_off and not causes:
            causes = _best_guess(survey, series, erased)
        return Explanation(question, survey, series, causes, erased=erased.in_doubt(signals))

    def declared(self, question: Question) -> Explanation:
        """Against rosters and control totals alone."""
        if (survey := self._survey(question, Past(self._past.run))) is None:
            return Explanation(question, None)
        erased, signals = Erased(survey), list(_declared(survey))
        causes = causes_among(erased.beyond(signals), survey)
        return Explanation(question, survey, None, causes, erased=erased.explaining(signals))

    def _recurs(self, stage: Stage, key: Sequence[str]) -> bool:
        if stage.layout.period in stage.layout.key:
            return True
        record, runs = self._record, self._past.earlier[:_RUNS_SEARCHED]
        stages = [s for run in runs for s in record.stages_of(run.id) if s.name == stage.name]
        if not stages:
            return stage.layout.period is None  # A first run cannot tell.
        return any(len(record.table(s).find(frames.join_key(key))) for s in stages)

    def _survey(self, question: Question, past: Past | None = None) -> Survey | None:
        stage, scope, period = question
        past = past or self._past.of_series(stage, scope)
        time = timeframe_for(self._profiles_by(scope), stage, scope, period, past)
        return Survey(self._record, stage, scope, time) if time else None

    def _profiles_by(self, scope: Iterable[str]) -> Profiles:
        """Earlier runs' are fetched only if its own and the witness's do not suffice."""
        columns, record, past = tuple(sorted(scope)), self._record, self._past
        if columns not in self._profiles:
            kind = measure(str(FORMAT), *columns)
            nearest = [run.id for run in (past.run, past.witness) if run]
            near, far = (
                record.profiles(runs, kind, lambda run: profile_of(record, run, columns))
                for runs in (nearest, [run.id for run in past.earlier])
            )
            self._profiles[columns] = lambda run: (near if run in nearest else far)(run)
        return self._profiles[columns]


def series_of(survey: Survey) -> Series | None:
    cube, value, time = survey.top.cube, survey.top.stage.layout.value, survey.time
    if cube is None:
        return None
    known = cube.series(measure("numbers", value) if value else measure("rows"))
    values = np.where(known > 0, cube.series(measure("total", value)) if value else known, np.nan)
    if np.isfinite(values[time.schedule.references]).sum() < min(2, len(time.schedule.references)):
        return None
    size = float(median(np.abs(values[:-1]))) or 1.0
    # Like a logarithm, since errors grow with the value; but it passes through zero.
    scale = 0.05 * size if np.nanmin(values[:-1]) > 0 else size
    errors = np.full((1, len(values)), _VALUE_ERROR)
    if not value:
        errors += 1 / np.sqrt(size)
    judged = judge(np.arcsinh(values / scale)[None], errors, time.schedule)
    middle, width = judged.expected[0], BAND * judged.spread[0] * errors[0]
    expected, low, high = (
        scale * np.sinh(np.clip(middle + side * width, -200, 200)) for side in (0, -1, 1)
    )
    return Series(values, expected, low, high, float(judged.z[0]))


def _declared(survey: Survey) -> Iterator[Signal]:
    for part in survey.parts:
        found = unmet(survey.record, part.stage, survey.scope, survey.time, part.lag)
        yield from (replace(signal, lag=part.lag) for signal in found)


def _merged(declared: list[Signal], found: Iterator[Signal]) -> list[Signal]:
    """Upstream first. A roster names the very keys, and a control total knows no segment."""
    rosters = [signal for signal in declared if signal.evidence == Evidence.ROSTER]
    controls = [signal for signal in declared if signal not in rosters]
    return sorted(
        [*rosters, *found, *controls], key=lambda signal: (signal.stage.rank, -signal.lag)
    )


def _best_guess(survey: Survey, series: Series, erased: Erased) -> list[Cause]:
    """A value that is off is never called usual. With nothing upstream, it began at the target."""
    gap, usual = series.gap, series.expected[-1]
    for everywhere in (False, True):
        signals = survey.signals(_GIVEN_A_FAULT, everywhere=everywhere)
        found = causes_among(erased.beyond(signals), survey)
        if enough := [cause for cause in found if cause.rank >= 0.25 * min(abs(gap), 1)]:
            return enough[:1]
    stage, anomaly = survey.top.stage, Anomaly({}, series.z, gap, series.values, usual)
    signal = Signal(
        stage, Kind.CHANGED, Evidence.LEVEL, Counted.TOTAL, anomaly, stage, gap, stage.layout.value
    )
    return [Cause(signal, survey.top, gap, abs(gap))]
