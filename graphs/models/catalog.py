"""The things that have a name and outlast any run."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import F, Func, Q
from django.urls import reverse

from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name


class Criticality(models.TextChoices):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @classmethod
    def highest(cls, words: Iterable[str]) -> str:
        return max(filter(None, words), key=_SCALE.index, default="")


_SCALE = Criticality.values  # Django works it out anew each time.


class Document(models.Model):
    """A schema, a query or a column derivation, stored once however many runs repeat it."""

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.JSONField()

    def __str__(self) -> str:
        return self.digest

    @classmethod
    def of(cls, content: object) -> "Document | None":
        content = content.content if isinstance(content, Derivation) else content
        text = json.dumps(content, sort_keys=True)
        return cls(hashlib.sha256(text.encode()).hexdigest(), content) if content else None


def start_of(field: str, length: int) -> Func:
    """For an index, which a whole name would overflow. SQLite matches no parameter to one."""
    template = f"SUBSTR(%(expressions)s, 1, {length})"
    return Func(field, template=template, output_field=models.TextField())


_STARTS = start_of("namespace", 200), start_of("name", 400)
BY_NAME = (*_STARTS, "namespace", "name")
LISTED = Q(group=F("id"), incidental=False)
"""The one dataset of each group of aliases that lists show."""
IS_ALIAS = ~Q(group=F("id"))


class Named(models.Model):
    id = models.UUIDField(primary_key=True, help_text="Follows from namespace and name.")
    namespace = models.TextField()
    name = models.TextField()
    facts = models.JSONField(
        default=dict, help_text="The newest that pipelines said of each topic: [stamp, value]."
    )
    stated_owner = models.TextField(default="", db_index=True)
    incidental = models.BooleanField(default=False, help_text="Kept out of lists and graphs.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def full_name(self) -> Name:
        return Name(self.namespace, self.name)

    @property
    def stated(self) -> dict[str, Any]:
        return {topic: value for topic, (_, value) in self.facts.items() if value is not None}


class Job(Named):
    """Something that runs again and again: a pipeline, a stage, a task, a model."""

    class Meta:
        indexes = [
            models.Index(*_STARTS, condition=Q(incidental=False), name="job_listed"),
            models.Index(fields=["id"], condition=Q(incidental=True), name="job_incidental"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])


class Dataset(Named):
    """A table, file or topic, under one spelling of its name. Its versions hold its contents."""

    class Type(models.TextChoices):
        SOURCE = "source"
        TRANSFORMATION = "transformation"
        FEATURE_STORE = "feature_store"
        MODEL_INFERENCE = "model_inference"
        DECISION = "decision"
        REPORT = "report"
        EXPORT = "export"

    class Kind(models.TextChoices):
        """What it is. Its type is the part that it plays."""

        TABLE = "table"
        FILE = "file"
        EVENT = "event"
        API = "api", "API"
        DASHBOARD = "dashboard"
        METRIC = "metric"
        MODEL = "model"
        EXPORT = "export"
        EXTERNAL_SYSTEM = "external_system"

    class Writes(models.TextChoices):
        REPLACE = "replace", "replaces the whole dataset"
        APPEND = "append", "adds to the dataset"
        INTERVAL = "interval", "replaces its run's interval"
        VIEW = "view", "defines a view"

    group = models.ForeignKey(
        "self", models.PROTECT, related_name="members", help_text="Itself, or the alias shown."
    )
    latest = models.ForeignKey(
        "Version", models.SET_NULL, null=True, related_name="+", help_text="That was published."
    )
    last_attempt = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    usual = models.ForeignKey(
        "Version",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The newest write, preferring the ordinary and then the published.",
    )
    due_at = models.DateTimeField(
        null=True, db_index=True, help_text="Of a group: overdue from then, by its usual rhythm."
    )

    # Set by people. Each outranks what pipelines say, unless it is blank.
    kind = models.CharField(max_length=16, choices=Kind, blank=True)
    type = models.CharField(max_length=16, choices=Type, blank=True)
    criticality = models.CharField(max_length=8, choices=Criticality, blank=True)
    writes = models.CharField(max_length=8, choices=Writes, blank=True)
    documentation_url = models.TextField(blank=True)
    runbook_url = models.TextField(blank=True)
    dashboard_url = models.TextField(blank=True)

    SETTINGS = (
        "kind",
        "type",
        "criticality",
        "writes",
        "documentation_url",
        "runbook_url",
        "dashboard_url",
    )

    class Meta:
        indexes = [
            models.Index(*_STARTS, condition=LISTED, name="dataset_listed"),
            models.Index(fields=["id", "group"], condition=IS_ALIAS, name="dataset_alias"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])


class Alias(models.Model):
    """Two names for one dataset. An undone alias stays, so that no later event makes it again."""

    class Origin(models.TextChoices):
        SYMLINK = "symlink", "a symlinks facet"
        SCHEME = "scheme", "its scheme"
        MANUAL = "manual", "hand"

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    same_as = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    origin = models.CharField(max_length=8, choices=Origin)
    undone = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "aliases"
        constraints = [
            models.UniqueConstraint(fields=["dataset", "same_as", "origin"], name="alias_identity"),
            models.CheckConstraint(condition=~Q(dataset=F("same_as")), name="alias_of_two_names"),
        ]

    def __str__(self) -> str:
        return f"{self.dataset} = {self.same_as}"

    @property
    def joined(self) -> bool:
        """Other aliases may still join two names whose own is undone."""
        return self.dataset.group_id == self.same_as.group_id


class Declaration(models.Model):
    """An edge from an event, a `Spec` or a `ManualFlow`. No run need have been seen to take it."""

    source = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    target = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    evidence = models.CharField(max_length=16)
    derivation = models.ForeignKey(Document, models.PROTECT, null=True, related_name="+")
    criticality = models.CharField(max_length=8, choices=Criticality, blank=True)

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"
