from collections.abc import Sequence
from functools import cached_property

from django.db import models
from django.urls import reverse

from graphs.analysis.backfills import Report, objections
from graphs.models.runs import Run


class Backfill(models.Model):
    """What is told of a run that is a backfill or a migration.

    Folding events replaces `reported` alone, so what people have said outlasts it.
    """

    class Decision(models.TextChoices):
        GO = "go", "go ahead"
        HOLD = "hold", "hold"
        ROLL_BACK = "roll_back", "roll back"

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="backfill")
    reported = models.JSONField(default=dict, help_text="Fields of a Report, from its pipeline.")
    said = models.JSONField(default=dict, help_text="Fields of a Report, by API or form.")

    exception_columns = models.JSONField(default=list)
    exceptions_kept = models.PositiveIntegerField(null=True)

    decision = models.CharField(max_length=16, choices=Decision, blank=True)
    decided_by = models.TextField(default="")
    decided_at = models.DateTimeField(null=True)
    reason = models.TextField(default="")
    known_objections = models.JSONField(default=list, help_text="When it was decided.")

    within: Sequence["Backfill"] = ()
    """Those of its tasks, once `backfills_of` has found them."""

    def __str__(self) -> str:
        return str(self.run)

    def get_absolute_url(self) -> str:
        return reverse("backfill", args=[self.run.uid])

    @property
    def report(self) -> Report:
        return Report(**self.reported | self.said)

    @property
    def exception_count(self) -> int | None:
        counts = self.report.exception_count, self.exceptions_kept
        return max((count for count in counts if count is not None), default=None)

    @cached_property
    def objections(self) -> list[str]:
        own = objections(self.report, Report(**self.reported), self.run.outcome)
        theirs = {f"{each} in {task.run.job}" for task in self.within for each in task.objections}
        return [*own, *sorted(theirs)]

    @property
    def is_doubted(self) -> bool:
        """Whether what it wrote cannot be relied on as a repair."""
        if self.decision == self.Decision.GO:
            return bool(self.unforeseen)
        return self.decision == self.Decision.ROLL_BACK or bool(self.objections)

    @property
    def overruled(self) -> list[str]:
        return self.known_objections if self.decision == self.Decision.GO else []

    @property
    def unforeseen(self) -> list[str]:
        """The objections that have come up since someone went ahead."""
        went_ahead = self.decision == self.Decision.GO
        return [each for each in self.objections if went_ahead and each not in self.overruled]


class ExceptionRow(models.Model):
    backfill = models.ForeignKey(Backfill, models.CASCADE, related_name="exceptions")
    cells = models.JSONField(null=True, help_text="By its exception_columns. Null once erased.")

    def __str__(self) -> str:
        return f"an exception of {self.backfill}"
