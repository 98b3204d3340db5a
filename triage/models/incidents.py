from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from graphs.models import Criticality, Dataset, Run, Version
from lineage_core.models import User
from lineage_core.wording import some
from triage.models.inquiries import Trace


class IncidentQuerySet(models.QuerySet["Incident"]):
    def open(self) -> "IncidentQuerySet":
        return self.filter(outcome="")


class Incident(models.Model):
    """Some data is wrong. Its marks are in `graphs`, and its history in the audit log."""

    class Outcome(models.TextChoices):
        FIXED = "fixed", "Fixed: the data has been put right"
        EXPECTED = "expected", "Expected: the data was right after all"
        UNRECOVERABLE = "unrecoverable", "Unrecoverable: the data cannot be put right"

    title = models.TextField()
    severity = models.CharField(max_length=8, choices=Criticality)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    opened_at = models.DateTimeField(default=timezone.now)
    opened_by = models.TextField()
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.TextField(default="")
    closed_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True, db_index=True)
    pausing_all = models.TextField(
        default="", help_text="The reason, while whatever turns up downstream is to be paused too."
    )
    pausing_all_since = models.DateTimeField(null=True)
    quoting_erased = models.JSONField(
        default=list, help_text="The numbers of its audit entries that quote an erased cell."
    )

    objects = IncidentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(outcome="") ^ Q(closed_at__isnull=False), name="closed_with_an_outcome"
            )
        ]

    def __str__(self) -> str:
        return f"incident {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("incident", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return not self.outcome

    @property
    def status(self) -> str:
        return "open" if self.is_open else "closed"

    @property
    def replay_pass(self) -> str:
        digest = salted_hmac(
            "replay pass", f"{self.pk} {self.opened_at.timestamp()}", algorithm="sha256"
        )
        return f"{self.pk}-{digest.hexdigest()[:20]}"


class Cause(models.Model):
    """What was reported as bad. `triage.selectors.causes` works out which versions that means."""

    class Kind(models.TextChoices):
        VERSION = "version"
        ROWS = "rows", "those of a version that differ from a trace's baseline"
        NAMED = "named", "a version known only by its name"
        NEWEST = "newest", "the version that was newest at `until`"
        WINDOW = "window"
        RUN = "run", "what a run wrote"
        TEST = "test", "what a run tested"

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="causes")
    kind = models.CharField(max_length=8, choices=Kind)
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="+")
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    version_name = models.TextField(default="")
    since = models.DateTimeField(null=True)
    until = models.DateTimeField(null=True, help_text="Null: it was still bad when reported.")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    trace = models.ForeignKey(Trace, models.PROTECT, null=True, related_name="+")
    baseline = models.ForeignKey(
        Run, models.PROTECT, null=True, related_name="+", help_text="That its rows differ from."
    )
    columns = models.JSONField(default=list, help_text="Those that are bad. Empty: any may be.")
    by_hand = models.BooleanField(default=False, help_text="An output that a person marked.")
    alert = models.TextField(default="", help_text="Tells an alert that fires again.")
    reported_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self._subject + (f", only {some(self.columns, 10)}" if self.columns else "")

    @property
    def narrowed_by(self) -> Trace | None:
        """The trace that says which rows are bad. One with no findings only led to the report."""
        return self.trace if self.kind == self.Kind.ROWS else None

    @property
    def _subject(self) -> str:
        match self.kind:
            case self.Kind.NAMED:
                return f"{self.dataset}@{self.version_name}"
            case self.Kind.NEWEST:
                return f"{self.dataset} as of {self.until:%F %R} UTC"
            case self.Kind.WINDOW:
                until = f" to {self.until:%F %R}" if self.until else ""
                return f"{self.dataset} from {self.since:%F %R}{until} UTC"
            case self.Kind.RUN:
                return f"what {self.run} wrote"
            case self.Kind.TEST:
                return f"{self.dataset} as {self.run} tested it"
        return f"{'rows of ' if self.kind == self.Kind.ROWS else ''}{self.version}"


class Clearance(models.Model):
    """A person vouches for a version, so suspicion neither marks it nor passes through it."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="clearances")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    actor = models.TextField()
    reason = models.TextField()

    def __str__(self) -> str:
        return str(self.version or self.dataset)


class MarkingQuerySet(models.QuerySet["Marking"]):
    def behind(self) -> "MarkingQuerySet":
        return self.filter(reached__lt=F("revision"))


class Marking(models.Model):
    """How far an incident's marks have followed the graph, and what else their walk found."""

    TASK = "triage.tasks.mark_suspects"

    incident = models.OneToOneField(Incident, models.CASCADE, primary_key=True)
    revision = models.PositiveBigIntegerField(default=1, help_text="Counts what may move a mark.")
    reached = models.PositiveBigIntegerField(default=0, help_text="The revision that they show.")
    failed = models.BooleanField(default=False)
    complete = models.BooleanField(default=True, help_text="False: the walk reached its limit.")
    acyclic = models.BooleanField(default=True)
    onset = models.DateTimeField(null=True)
    unresolved = models.JSONField(default=list, help_text="Causes that match nothing recorded.")
    links = models.JSONField(default=list, help_text="Between datasets: source, target, certain.")
    served = models.JSONField(default=list, help_text="Each as triage.results.ServedOutput.")
    served_basis = models.TextField(default="", help_text="A digest of what decides `served`.")

    objects = MarkingQuerySet.as_manager()

    def __str__(self) -> str:
        return f"marking of incident {self.pk}"

    @property
    def is_behind(self) -> bool:
        return self.reached < self.revision
