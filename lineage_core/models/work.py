from datetime import datetime

from django.db import models
from django.utils import timezone


class WorkQuerySet(models.QuerySet["Work"]):
    def pending(self) -> "WorkQuerySet":
        return self.filter(status__in=[Work.Status.QUEUED, Work.Status.RUNNING])

    def claimable(self, now: datetime) -> "WorkQuerySet":
        """Waiting, or running under a lease that nobody renewed."""
        return self.pending().exclude(leased_until__gt=now)


class Work(models.Model):
    """One piece of background work. The queue only ever carries this row's id."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    task = models.CharField(max_length=200, help_text="The name of a Celery task.")
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=8, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveIntegerField(default=0)
    step = models.TextField(default="", help_text="What it is doing now, in words.")
    fraction = models.FloatField(default=0)
    error = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    rung_at = models.DateTimeField(default=timezone.now)
    leased_until = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = WorkQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status"], name="work_by_status"),
            models.Index(fields=["task", "-created_at"], name="work_newest_of_task"),
        ]

    def __str__(self) -> str:
        return f"{self.task} ({self.status})"

    @property
    def is_pending(self) -> bool:
        return self.status in (Work.Status.QUEUED, Work.Status.RUNNING)

    @property
    def is_stalled(self) -> bool:
        """A live worker would have taken this by now, unless every one of its threads is busy."""
        now = timezone.now()
        if self.leased_until:
            return self.is_pending and self.leased_until < now
        return self.is_pending and (now - self.created_at).total_seconds() > 5
