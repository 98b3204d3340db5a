"""Coverage in a sentence."""

from lineage_core.wording import count
from triage.models import BlindSpot
from triage.selectors.coverage import Coverage

_UNKNOWN = "Coverage has not been checked, so its blind spots are unknown."


def summary(coverage: Coverage, first: BlindSpot | None) -> str:
    found = sum(check.found for check in coverage.checks)
    accepted = sum(check.accepted for check in coverage.checks)
    besides = f", besides {accepted:,} accepted" if accepted else ""
    if found:
        worst = f" The most pressing is {first}. {first.missing}" if first else ""
        return f"The lineage has {count(found, 'blind spot')}{besides}.{worst}"
    if coverage.refreshed_at and not any(check.inspection.examined for check in coverage.checks):
        return "There was nothing to check at the last refresh."
    return _none_found(coverage, besides)


def incident_summary(coverage: Coverage, found: int) -> str:
    if not found:
        return _none_found(coverage, " in this blast radius")
    verb = "touches" if found == 1 else "touch"
    return f"{count(found, 'blind spot')} {verb} this blast radius."


def _none_found(coverage: Coverage, where: str) -> str:
    if not coverage.refreshed_at:
        return _UNKNOWN
    if coverage.complete:
        return f"The last refresh found no blind spot{where}."
    return f"No blind spot is listed{where}, but the list is incomplete."
