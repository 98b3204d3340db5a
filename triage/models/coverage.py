"""What the lineage does not see, as the last refresh found it."""

from datetime import timedelta

from django.db import models

from graphs.models import Criticality, Dataset
from graphs.models.catalog import start_of

_RANKED = "rank", start_of("namespace", 200), start_of("subject", 400)
BY_RANK = (*_RANKED, "namespace", "subject", "pk")


class Inspection(models.Model):
    """How one check of coverage last went."""

    TASK = "triage.tasks.refresh_coverage"
    EVERY = timedelta(hours=1)

    kind = models.CharField(max_length=32, primary_key=True)
    at = models.DateTimeField(null=True, help_text="The start of the last refresh that it passed.")
    datasets = models.PositiveBigIntegerField(default=0, help_text="How many there then were.")
    examined = models.PositiveBigIntegerField(default=0)
    complete = models.BooleanField(default=True, help_text="False: a walk reached its limit.")
    failed = models.BooleanField(default=False, help_text="Since `at`.")

    def __str__(self) -> str:
        return self.kind


class BlindSpot(models.Model):
    """It lasts while its check finds it. One that comes back is new, and no longer accepted."""

    id = models.UUIDField(primary_key=True, help_text="Follows from its kind and its subject.")
    kind = models.CharField(max_length=32)
    digest = models.UUIDField(help_text="Of what a refresh writes, so that it writes only changes.")
    first_seen_at = models.DateTimeField()

    namespace = models.TextField()
    subject = models.TextField()
    path = models.TextField()
    team = models.TextField()
    datasets = models.ManyToManyField(Dataset, through="Touch", related_name="+")
    criticality = models.CharField(max_length=8, choices=Criticality)
    outward = models.BooleanField(help_text="Its data leaves the pipelines.")
    rank = models.PositiveSmallIntegerField()

    missing = models.TextField()
    fix = models.TextField()
    fix_path = models.TextField()
    send = models.TextField(help_text="What a pipeline is to send or run.")

    accepted_at = models.DateTimeField(null=True)
    accepted_by = models.TextField(default="")
    reason = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["kind", "accepted_at"], name="blind_spot_of_kind"),
            models.Index(*_RANKED, name="blind_spot_ranked"),
        ]

    def __str__(self) -> str:
        return self.subject


class Touch(models.Model):
    """A dataset that a blind spot concerns. Incidents find theirs by these."""

    spot = models.ForeignKey(BlindSpot, models.CASCADE, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.spot} touches {self.dataset}"
