from datetime import datetime, timedelta

from django.db import models
from django.db.models import F, Func, Q
from django.db.models.lookups import GreaterThan
from django.urls import reverse

from graphs.analysis.names import id_for
from graphs.models.catalog import Dataset, Document, Job
from graphs.models.teams import Team

HEX_ID = "0123456789abcdef-"
_BEYOND_HEX = Func(
    "uid",
    template=f"LENGTH(LTRIM(%(expressions)s, '{HEX_ID}'))",
    output_field=models.IntegerField(),
)
WORDED = Q(GreaterThan(_BEYOND_HEX, 0)) | ~Q(name=F("uid"))
"""The few runs that go by anything but a UUID. Only these need be searched for a word."""


class RunQuerySet(models.QuerySet["Run"]):
    def of_pipelines(self) -> "RunQuerySet":
        """Those that came as a run folder, and so have rows."""
        return self.filter(origin=Run.Origin.FOLDER, parent=None).select_related("job")

    def ordinary(self) -> "RunQuerySet":
        """Only these may say what is usual."""
        return self.filter(kind=Run.Kind.ORDINARY)

    def newest_first(self) -> "RunQuerySet":
        return self.order_by("-at", "-name")


class Run(models.Model):
    """One execution of a job. A run folder's run is the parent of a run for each of its stages."""

    class Origin(models.TextChoices):
        FOLDER = "folder", "a run folder"
        EVENTS = "events", "OpenLineage events"
        ARTIFACT = "artifact", "a registered artifact"
        MANUAL = "manual", "a record made by hand"

    class Kind(models.TextChoices):
        ORDINARY = "ordinary"
        BACKFILL = "backfill"
        MIGRATION = "migration"

    class State(models.TextChoices):
        RUNNING = "running"
        COMPLETE = "complete"
        FAILED = "failed"
        ABORTED = "aborted"

    uid = models.TextField(unique=True)
    origin = models.CharField(max_length=8, choices=Origin)
    kind = models.CharField(
        max_length=16, choices=Kind, default=Kind.ORDINARY, help_text="Set by kinds_refresh."
    )
    job = models.ForeignKey(Job, models.PROTECT, related_name="runs")
    # An event may name a parent that is yet to be heard of, or never will be.
    parent = models.ForeignKey(
        "self",
        models.DO_NOTHING,
        to_field="uid",
        db_constraint=False,
        null=True,
        related_name="children",
    )
    name = models.TextField(help_text="A stage's run goes by the name of the stage.")
    openlineage_id = models.TextField(default="", help_text="The run that made this one's output.")
    owner = models.ForeignKey(Team, models.PROTECT, null=True, related_name="runs")

    state = models.CharField(max_length=8, choices=State, default=State.COMPLETE)
    skipped = models.BooleanField(
        default=False, help_text="dbt reports these as failed or aborted."
    )
    lineage_is_partial = models.BooleanField(default=False, help_text="So its producer says.")
    streaming = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    at = models.DateTimeField(help_text="When it finished, or was last heard of.")
    interval_start = models.DateTimeField(null=True)
    interval_end = models.DateTimeField(null=True)

    code_version = models.TextField(default="")
    code_url = models.TextField(default="")
    sql = models.ForeignKey(Document, models.PROTECT, null=True, related_name="+")
    sql_digest = models.CharField(max_length=64, default="", help_text="Once `sql` has expired.")
    parameters = models.JSONField(default=dict)
    tags = models.JSONField(default=list)
    ran_by = models.TextField(default="")
    log_url = models.TextField(default="")
    rows_in = models.PositiveBigIntegerField(null=True)
    rows_out = models.PositiveBigIntegerField(null=True)
    rows_failed = models.PositiveBigIntegerField(null=True)
    error = models.TextField(default="")
    stack_trace = models.TextField(default="")
    warnings = models.JSONField(default=list)

    row_count = models.PositiveBigIntegerField(default=0, help_text="Of the rows stored.")
    link_count = models.PositiveBigIntegerField(default=0)
    digest = models.TextField(default="", help_text="Tells a repeated import from a conflict.")
    healthy = models.BooleanField(default=False, help_text="May serve as a baseline.")
    rows_expired_at = models.DateTimeField(null=True, help_text="Its rows and links are gone.")
    history_expired_at = models.DateTimeField(null=True, help_text="Its events and SQL are gone.")

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["-at"], name="run_newest"),
            models.Index(
                fields=["job"], condition=Q(lineage_is_partial=True), name="run_partly_known"
            ),
            models.Index(fields=["id"], condition=WORDED, name="run_worded"),
            models.Index(fields=["job", "-at"], name="run_newest_of_job"),
            models.Index(fields=["state", "-at"], name="run_newest_in_state"),
            models.Index(
                fields=["job"], condition=Q(origin="folder", parent=None), name="run_of_pipeline"
            ),
            models.Index(fields=["kind", "-at"], name="run_newest_of_kind"),
            models.Index(fields=["openlineage_id"], name="run_by_openlineage_id"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(interval_start=None, interval_end=None)
                | Q(interval_start__lte=F("interval_end"), interval_end__isnull=False),
                name="run_interval_in_order",
            )
        ]

    def __str__(self) -> str:
        return f"{self.job} / {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("run" if self.is_pipeline else "run-details", args=[self.uid])

    @property
    def is_complete(self) -> bool:
        return self.state == Run.State.COMPLETE

    @property
    def is_pipeline(self) -> bool:
        return self.origin == Run.Origin.FOLDER and self.parent_id is None

    @property
    def is_ordinary(self) -> bool:
        return self.kind == Run.Kind.ORDINARY

    @property
    def is_stage(self) -> bool:
        return self.origin == Run.Origin.FOLDER and self.parent_id is not None

    @property
    def interval(self) -> tuple[datetime, datetime] | None:
        start, end = self.interval_start, self.interval_end
        return (start, end) if start and end else None

    @property
    def duration(self) -> timedelta | None:
        return self.finished_at - self.started_at if self.started_at and self.finished_at else None

    @property
    def outcome(self) -> str:
        return "skipped" if self.skipped else self.state

    @staticmethod
    def uid_for(*names: str) -> str:
        """From namespace, pipeline, run and perhaps stage."""
        return str(id_for(*names))


class Assertion(models.Model):
    """A test that a run made, of a dataset or of itself."""

    class Outcome(models.TextChoices):
        FAILED = "failed"
        PASSED = "passed"
        SKIPPED = "skipped"

    run = models.ForeignKey(Run, models.CASCADE, related_name="assertions")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="assertions")
    name = models.TextField()
    column = models.TextField(default="")
    outcome = models.CharField(max_length=8, choices=Outcome)
    severity = models.TextField(default="")
    expected = models.TextField(default="")
    actual = models.TextField(default="")

    def __str__(self) -> str:
        return f"{self.name} {self.outcome}"
