from graphs.analysis.history.past import Past, PastRun
from graphs.analysis.history.trace import Explanation


def wanting(past: Past, explanation: Explanation) -> PastRun | None:
    """The expired run for want of which this cannot be trusted, if there is one.

    History makes do with the runs that are left. It may then have too few, or lack a pinned one,
    or lack the witness that would show that the run has rewritten its own past.
    """
    expired, witness = past.expired, past.witness
    if expired is None or explanation.survey is None:
        return None
    time = explanation.survey.time
    witnessed = time.spans_runs or (witness and witness.at > expired.at)
    return None if explanation.series and witnessed and not time.pins_missing else expired
