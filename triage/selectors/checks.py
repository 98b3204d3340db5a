"""What the inbox can vouch for: the checks of each pipeline's newest run."""

from collections import Counter
from dataclasses import dataclass

from django.utils import timezone

from graphs.selectors.gaps import LATELY, Gap, imports_refused, imports_waiting
from graphs.selectors.pipelines import newest_run_ids
from lineage_core.models import Work
from lineage_core.wording import count
from triage.models import Check
from triage.selectors.notices import CHECK_TASK, values_still_off


@dataclass(frozen=True)
class CheckTotals:
    checked: int
    unchecked: dict[Check, int]
    unlisted: dict[Check, int]
    """Values that were off, and were dismissed or never traced."""
    waiting: int
    failed: int
    refused: int

    @property
    def gaps(self) -> list[Gap]:
        unchecked, unlisted = sum(self.unchecked.values()), sum(self.unlisted.values())
        every = [
            ("checks_waiting", "Still to be checked", self.waiting, "run"),
            ("checks_failed", "The check failed for", self.failed, "run"),
            ("imports_refused", "Refused in the last day", self.refused, "run"),
            ("unchecked", "Not checked", unchecked, "value"),
            ("unlisted", "Off and not listed", unlisted, "value"),
        ]
        return [Gap(code, f"{what}: {count(n, unit)}.") for code, what, n, unit in every if n]


def check_totals() -> CheckTotals:
    arriving, newest = imports_waiting(), newest_run_ids()
    checks = list(Check.objects.filter(run__uid__in=newest).select_related("run__job", "baseline"))
    awaited = set(newest) - {check.run.uid for check in checks if not check.is_due_again}
    failures = Work.objects.filter(task=CHECK_TASK, status=Work.Status.FAILED)
    failed = awaited & {told["run_id"] for told in failures.values_list("arguments", flat=True)}
    theirs = values_still_off().filter(trace__run__uid__in=newest)
    listed = Counter(theirs.values_list("trace__run", flat=True))
    doubted = (check for check in checks if not check.run.healthy)
    return CheckTotals(
        checked=sum(check.checked for check in checks if check.in_doubt == check.unchecked),
        unchecked={check: check.in_doubt for check in checks if check.in_doubt},
        unlisted={c: c.off - listed[c.pk] for c in doubted if c.off > listed[c.pk]},
        waiting=len(awaited - failed) + arriving,
        failed=len(failed),
        refused=imports_refused(timezone.now() - LATELY),
    )
