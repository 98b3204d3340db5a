"""The version graph: runs read datasets and write versions."""

from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from graphs.analysis.names import id_for
from graphs.analysis.timeline import Mode, Status
from graphs.analysis.versions import Evidence
from graphs.models.catalog import Criticality, Dataset, Document
from graphs.models.runs import Run


class VersionQuerySet(models.QuerySet["Version"]):
    def writes(self) -> "VersionQuerySet":
        """Each write once: no copies, and nothing that only adds detail to another version."""
        return self.filter(is_copy=False, whole=F("uid"))

    def newest_first(self) -> "VersionQuerySet":
        return self.order_by("-written_at", "-run__uid", "-uid")


class Version(models.Model):
    """What one run wrote to one dataset.

    Its identity never changes. One from events is folded anew when more of them arrive; any other
    is written once.
    """

    uid = models.UUIDField(unique=True, help_text="Follows from the run and the dataset.")
    run = models.ForeignKey(Run, models.PROTECT, related_name="outputs")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="versions", db_index=False)
    name = models.TextField()
    from_events = models.BooleanField(default=False)
    is_copy = models.BooleanField(
        default=False, help_text="A copy of what a source stage read, and not a new write."
    )
    whole = models.ForeignKey(
        "self",
        models.PROTECT,
        to_field="uid",
        related_name="parts",
        help_text="Itself, or the version from events to which it adds rows or a fingerprint.",
    )

    is_current = models.BooleanField(
        default=False,
        help_text="The last that its job published to this dataset or, failing that, tried to.",
    )

    status = models.CharField(
        max_length=16, choices={s.value: s.value for s in Status}, default=Status.PUBLISHED.value
    )
    written_at = models.DateTimeField()
    mode = models.CharField(max_length=16, choices={m.value: m.value for m in Mode}, blank=True)
    mode_evidence = models.TextField(default="")
    lifecycle = models.CharField(max_length=16, default="")
    partitions = models.JSONField(default=list, help_text="Each maps dimensions to values.")

    fingerprint = models.TextField(default="")
    row_count = models.PositiveBigIntegerField(null=True)
    byte_count = models.PositiveBigIntegerField(null=True)
    restated = models.BooleanField(default=False, help_text="Its run later gave other content.")
    schema = models.ForeignKey(Document, models.PROTECT, null=True, related_name="+")
    derivation = models.ForeignKey(Document, models.PROTECT, null=True, related_name="+")
    contract_version = models.TextField(default="")
    corrects = models.TextField(default="", help_text="The name of an earlier version.")

    type = models.CharField(max_length=16, choices=Dataset.Type, blank=True)
    criticality = models.CharField(max_length=8, choices=Criticality, blank=True)
    served = models.BooleanField(default=False)

    objects = VersionQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["dataset", "-written_at"], name="version_newest"),
            models.Index(fields=["dataset"], condition=Q(is_current=True), name="version_current"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "name"],
                condition=Q(is_copy=False, from_events=False),
                name="version_written_once",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.dataset}@{self.name}"

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.uid])

    @classmethod
    def written_by(cls, run: Run, dataset_id: UUID, **fields: Any) -> "Version":
        uid = id_for("version", run.uid, str(dataset_id))
        fields.setdefault("written_at", run.at)
        return cls(uid=uid, whole_id=uid, run=run, dataset_id=dataset_id, **fields)


class Read(models.Model):
    """A run read a dataset. Which versions that means, `graphs.analysis.timeline` works out."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="reads")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="reads")
    version = models.TextField(default="", help_text="If the run named one.")
    partitions = models.JSONField(default=list)
    watermark = models.TextField(default="")
    row_count = models.PositiveBigIntegerField(null=True)
    until = models.DateTimeField(null=True, help_text="If the run was retried after it ended.")
    without_rows = models.BooleanField(default=False, help_text="So a trace cannot follow it.")
    feeds = models.JSONField(
        null=True, help_text="Evidence by output dataset's id. Null: all, for being in one run."
    )

    def __str__(self) -> str:
        return f"{self.run} read {self.dataset}"

    @staticmethod
    def evidence(feeds: dict[str, str] | None, output: UUID) -> Evidence | None:
        """Why a read with these `feeds` went into that dataset; None if it did not."""
        why = Evidence.SAME_RUN if feeds is None else feeds.get(str(output))
        return Evidence(why) if why else None


class EdgeQuerySet(models.QuerySet["Edge"]):
    def of_versions(self) -> "EdgeQuerySet":
        return self.exclude(joins=Edge.Joins.ROWS)

    def of_rows(self) -> "EdgeQuerySet":
        return self.exclude(joins=Edge.Joins.VERSIONS).filter(declared=False)


class Edge(models.Model):
    """Someone stated that `source` went into `target`. Row links, if any, hang from it."""

    class Joins(models.TextChoices):
        """A stage's intermediate rows matter to traces. The graph of versions goes around them."""

        BOTH = "both"
        ROWS = "rows", "to or from intermediate rows"
        VERSIONS = "versions", "around intermediate rows"

    joins = models.CharField(max_length=8, choices=Joins, default=Joins.BOTH)
    run = models.ForeignKey(Run, models.PROTECT, related_name="edges")
    source = models.ForeignKey(Version, models.PROTECT, related_name="edges_out")
    target = models.ForeignKey(Version, models.PROTECT, related_name="edges_in")
    declared = models.BooleanField(default=False, help_text="By API, and not by a run folder.")
    watermark = models.TextField(default="")
    link_count = models.PositiveBigIntegerField(null=True, help_text="Null: none were recorded.")
    link_digest = models.CharField(max_length=64, default="", help_text="Outlasts the links.")
    is_superset = models.BooleanField(default=False, help_text="It may link rows that were unused.")
    reason = models.TextField(default="", help_text="Why it has no links, or too many.")

    objects = EdgeQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["target", "source"], name="edge_identity"),
            models.CheckConstraint(condition=~Q(source=F("target")), name="edge_is_no_loop"),
        ]

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"
