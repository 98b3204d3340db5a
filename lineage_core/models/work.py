import uuid
from datetime import datetime, timedelta
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils import timezone

_PENDING = Q(status__in=["queued", "running"])
_PARKED = Q(parked_at__isnull=False)
_TAKEN_UP_WITHIN = timedelta(seconds=5)


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gt=timezone.now() - Worker.DEAD_AFTER)


class Worker(models.Model):
    """A process that does background work. One that stops cleanly takes its row away."""

    SEEN_EVERY = timedelta(seconds=5)
    DEAD_AFTER = timedelta(seconds=20)
    FORGOTTEN_AFTER = timedelta(days=1)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.TextField(help_text="Its host and process id.")
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def is_alive(self) -> bool:
        return self.seen_at > timezone.now() - self.DEAD_AFTER


class WorkQuerySet(models.QuerySet["Work"]):
    def pending(self) -> "WorkQuerySet":
        return self.filter(_PENDING)

    def parked(self) -> "WorkQuerySet":
        """It kept failing, and waits for an admin. Its status is `failed` meanwhile."""
        return self.filter(_PARKED)

    def unfinished(self) -> "WorkQuerySet":
        """It may yet run, so what it needs must be kept."""
        return self.filter(_PENDING | _PARKED)

    def running(self) -> "WorkQuerySet":
        return self.filter(status=Work.Status.RUNNING, leased_until__gt=timezone.now())

    def claimable(self, now: datetime) -> "WorkQuerySet":
        """Waiting, or running under a lease that nobody renewed."""
        return self.pending().exclude(leased_until__gt=now)

    def due(self) -> "WorkQuerySet":
        """It waits for nothing but a worker."""
        now = timezone.now()
        return self.claimable(now).filter(due_at__lte=now)


class Work(models.Model):
    """One piece of background work."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    task = models.CharField(max_length=200, help_text="The module and name of its function.")
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=8, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveIntegerField(default=0, help_text="Those that count against it.")
    claims = models.PositiveIntegerField(default=0, help_text="Only grows, and so names a lease.")
    worker = models.TextField(default="", help_text="The process that claimed it last.")
    step = models.TextField(default="", help_text="What it is doing now, in words.")
    fraction = models.FloatField(default=0)
    error = models.JSONField(null=True, help_text="For whoever asked for the work.")
    failure = models.TextField(default="", help_text="For admins: what broke its last attempt.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, help_text="Workers leave it until then.")
    leased_until = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    parked_at = models.DateTimeField(null=True)

    objects = WorkQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "task", "due_at"], name="work_by_status"),
            models.Index(fields=["task", "-created_at"], name="work_newest_of_task"),
            models.Index(fields=["parked_at"], condition=_PARKED, name="work_parked"),
        ]

    def __str__(self) -> str:
        return f"{self.task} ({self.status})"

    @property
    def is_pending(self) -> bool:
        return self.status in (Work.Status.QUEUED, Work.Status.RUNNING)

    @property
    def is_parked(self) -> bool:
        return self.parked_at is not None

    @property
    def is_running(self) -> bool:
        held = self.leased_until is not None and self.leased_until > timezone.now()
        return held and self.status == Work.Status.RUNNING

    @property
    def is_overdue(self) -> bool:
        """A worker with a thread to spare would have taken it up by now."""
        since = self.leased_until or max(self.created_at, self.due_at) + _TAKEN_UP_WITHIN
        return self.is_pending and since < timezone.now()

    @property
    def state(self) -> str:
        return "parked" if self.is_parked else "running" if self.is_running else "waiting"

    @cached_property
    def is_stalled(self) -> bool:
        """It waits, and no worker is alive."""
        return self.is_overdue and not Worker.objects.alive().exists()

    @property
    def doing(self) -> str:
        """Its step, or why it has not been taken up."""
        if self.is_stalled:
            return "No worker is alive. This resumes as soon as one is"
        if self.is_overdue:
            return "The workers are busy with earlier work. Waiting for its turn"
        return self.step
