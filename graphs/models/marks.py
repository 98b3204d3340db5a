from collections.abc import Iterable

from django.db import models

from graphs.models.catalog import Dataset
from graphs.models.versions import Version


class Certainty(models.TextChoices):
    CERTAIN = "certain"
    POSSIBLE = "possible"

    @classmethod
    def strongest(cls, given: Iterable[str]) -> str:
        """Blank if there is none."""
        return min(filter(None, given), key=_STRONGEST_FIRST.index, default="")


_STRONGEST_FIRST = Certainty.values  # Django works it out anew each time.


class MarkQuerySet(models.QuerySet["Mark"]):
    def upheld(self) -> "MarkQuerySet":
        return self.filter(dismissed=False)

    def lasting(self) -> "MarkQuerySet":
        """Those on data that a reader would meet now."""
        return self.upheld().exclude(lasts="")


class Mark(models.Model):
    """An incident holds a version to be suspect or, where none is known, a dataset's content."""

    incident = models.PositiveBigIntegerField(help_text="Its number.")
    node = models.UUIDField(help_text="The version's id or, with none, the dataset's.")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="marks")
    version = models.ForeignKey(
        Version, models.PROTECT, to_field="uid", null=True, related_name="marks"
    )
    certainty = models.CharField(max_length=8, choices=Certainty)

    depth = models.PositiveIntegerField(help_text="0 for what was reported or marked by hand.")
    via = models.UUIDField(null=True, help_text="The node before, on the path that explains it.")
    evidence = models.CharField(max_length=20)
    columns = models.JSONField(default=list, help_text="Empty: any of them may be wrong.")

    lasts = models.CharField(
        max_length=8, choices=Certainty, blank=True, help_text="Blank once it is replaced."
    )
    last_good = models.ForeignKey(
        Version, models.PROTECT, to_field="uid", null=True, related_name="+"
    )
    dismissed = models.BooleanField(default=False, help_text="The data was right after all.")

    objects = MarkQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["incident", "node"], name="mark_identity")]

    def __str__(self) -> str:
        return str(self.version or self.dataset)
