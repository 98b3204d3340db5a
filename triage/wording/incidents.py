"""An incident in words."""

from collections import Counter
from collections.abc import Sequence

from graphs.analysis.columns import ANY
from graphs.analysis.versions import Evidence
from lineage_core.wording import count, some
from triage.selectors.outline import Entry, Outline
from triage.selectors.radius import BY_HAND, REPORTED

_EVIDENCE = {
    REPORTED: "reported as bad",
    BY_HAND: "marked by hand",
    Evidence.SAME_RUN: "its run read the one above",
    Evidence.RUN_FOLDER: "its run folder names the one above",
    Evidence.EXPLICIT: "its run says that the one above feeds it",
    Evidence.COLUMNS: "its columns come from the one above",
    Evidence.COPY: "a copy of the one above",
    Evidence.DECLARED_EDGE: "someone declared that the one above went into it",
    Evidence.DECLARED: "declared to read the one above",
    Evidence.MANUAL: "copied by hand from the one above",
    Evidence.NO_COLUMNS: "it read the one above, and nothing tells which columns",
}


def evidence_text(evidence: str) -> str:
    return _EVIDENCE[evidence]


def summary(outline: Outline) -> str:
    """What is bad, how far it has spread, and whether it is contained: fit for a chat."""
    onset, bad = outline.marking.onset, sorted(str(each) for each in outline.entries if each.is_bad)
    since = f" at {onset:%F %R} UTC" if onset else ""
    columns = sorted(set().union(*outline.impact.downstream.reported.values()))
    only = "" if ANY in columns else f", only in {some(columns)}"
    what = f"{some(bad)} went wrong{since}{only}." if bad else "No dataset is known to be bad."
    if not outline.incident.is_open:
        return f"{what} It was closed as {outline.incident.outcome}."
    return f"{what} {_spread(outline)} {_containment(outline)}"


def closing_warnings(outline: Outline) -> list[str]:
    suspect, paused = [each for each in outline.entries if each.lasts], outline.held
    steps = outline.incident.steps.filter(done=False).count()
    warnings = [
        suspect and f"{_are(suspect)} still suspect: {_names(suspect)}.",
        paused and f"{_are(paused)} still paused, and will be resumed: {_names(paused)}.",
        steps and f"The replay has {count(steps, 'step')} left.",
    ]
    return [*map(str, filter(None, warnings)), *(gap.message for gap in outline.gaps)]


def _spread(outline: Outline) -> str:
    marked = [each for each in outline.entries if each.is_marked]
    if not outline.marking.reached and not marked:
        return "What was built on it is not marked yet."
    built = [each for each in marked if not each.is_bad]
    lasting = [each for each in built if each.lasts]
    if not outline.marking.complete and not lasting:
        return "More was built on it than could be marked."
    caveat = " That may not be all: the record has gaps." if outline.gaps else ""
    if not built:
        return f"No recorded run has built on it.{caveat}"
    if not lasting:
        return (
            f"What was built on it, in {count(len(built), 'dataset')}, has been replaced.{caveat}"
        )
    outward = [each for each in lasting if each.is_outward]
    among = f", including {_names(outward[:2])}" if 0 < len(outward) < len(lasting) else ""
    possible = Counter(each.lasts for each in lasting)["possible"]
    doubt = f" ({possible:,} possibly)" if possible else ""
    return f"Downstream, {_are(lasting)} suspect{doubt}{among or f': {_names(lasting, 2)}'}."


def _containment(outline: Outline) -> str:
    if not (held := outline.held):
        return "Nothing is paused."
    loose = sum(not each.is_contained for each in held)
    return f"{_are(held)} paused{f'; {loose:,} may publish anyway' if loose else ''}."


def _are(datasets: Sequence[object]) -> str:
    return f"{count(len(datasets), 'dataset')} {'is' if len(datasets) == 1 else 'are'}"


def _names(datasets: Sequence[Entry], most: int = 3) -> str:
    return some([each.name for each in datasets], most)
