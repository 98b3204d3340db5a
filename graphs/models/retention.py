from django.db import models
from django.urls import reverse

from graphs.models.catalog import Job


class Retention(models.Model):
    """How long a pipeline's runs keep their detail, from when they ended. Null: for ever."""

    TASK = "graphs.tasks.apply_retention"

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    rows_days = models.PositiveIntegerField(null=True, help_text="For rows and links.")
    history_days = models.PositiveIntegerField(null=True, help_text="For events, SQL and traces.")

    def __str__(self) -> str:
        return f"retention of {self.job}"

    def get_absolute_url(self) -> str:
        return reverse("pipeline-retention", args=[self.pk])

    @property
    def days(self) -> dict[str, int | None]:
        return {"rows_days": self.rows_days, "history_days": self.history_days}

    @property
    def is_on(self) -> bool:
        return any(self.days.values())


class MeasuredUsage(models.Model):
    """What a pipeline of a large record took up. The first row, which has no job, is the whole."""

    TASK = "graphs.tasks.measure_storage"

    place = models.PositiveIntegerField(primary_key=True, help_text="The largest first.")
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+", db_index=False)
    runs = models.PositiveBigIntegerField()
    bytes = models.JSONField(help_text="By kind.")
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"usage of {self.job or 'all pipelines'}"
