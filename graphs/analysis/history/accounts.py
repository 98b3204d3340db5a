"""Where a period's rows went inside the run. This needs no history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphs.analysis.history.profile import measure
from graphs.analysis.history.survey import Survey
from graphs.analysis.history.usual import ratio
from graphs.analysis.ids import Numbers
from graphs.analysis.record import Stage


class Account(NamedTuple):
    stage: Stage
    rows: int
    usual_rows: float | None
    repeats: int
    losses: list["Loss"]


class Loss(NamedTuple):
    """An input's keys, and those of them that feed nothing in the stage."""

    input: Stage
    keys: int
    unfed: int
    usual_share: float | None


def accounts(survey: Survey) -> Iterator[Account]:
    """Upstream first."""

    def usual(series: Numbers) -> float | None:
        found = survey.time.schedule.usual(series)
        return None if np.isnan(found) else float(found)

    for part in survey.parts:
        if part.cube and not part.lag:
            losses = []
            for driver in part.drivers:
                if driver.cube and not driver.lag:
                    keys = driver.cube.series(measure("keys"))
                    unfed = keys - driver.cube.series(measure("fed", part.stage.name))
                    share = usual(ratio(unfed, keys))
                    losses.append(Loss(driver.stage, int(keys[-1]), int(unfed[-1]), share))
            rows, keys = (part.cube.series(measure(kind)) for kind in ("rows", "keys"))
            yield Account(part.stage, int(rows[-1]), usual(rows), int(rows[-1] - keys[-1]), losses)
