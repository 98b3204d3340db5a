"""A fault in a model or a lookup table spoils every period of a rebuilt table alike.

The run's own periods then agree with each other, and only an earlier run can show it.
"""

from statistics import median

from graphs.analysis.history.calendar import Calendar
from graphs.analysis.history.past import PastRun
from graphs.analysis.history.profile import by_period
from graphs.analysis.history.usual import MATERIAL
from graphs.analysis.record import Profiles, Stage
from graphs.analysis.segments import EVERY_ROW, Segment

_FEWEST = 3


def is_rewritten(
    profiles: Profiles, calendar: Calendar, stage: Stage, scope: Segment, witness: PastRun
) -> bool:
    """Whether most periods of the series differ from the witness's. Late rows change only a few."""
    now, then = (by_period(profiles(run), stage, scope) for run in (stage.run_id, witness.id))
    held = calendar.numbers(by_period(profiles(stage.run_id), stage, EVERY_ROW))
    changes = [
        _change(now.get(label, 0), value)
        for label, value in then.items()
        if (number := calendar.number(label)) is not None
        and (not held or max(held[0], held[-1] - calendar.kept) <= number <= held[-1])
    ]
    return len(changes) >= _FEWEST and median(changes) >= MATERIAL


def _change(now: float, then: float) -> float:
    return abs(now - then) / (abs(then) or abs(now) or 1)
