"""Rows and links: optional detail on a version and an edge. See docs/reference/storage.md."""

from django.db import models
from django.utils import timezone

from graphs.models.runs import Run
from graphs.models.versions import Edge, Version


class Block(models.Model):
    """Rows or links under their digest, so that runs share what has not changed."""

    digest = models.UUIDField(primary_key=True)
    base = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="patches",
        help_text="The whole block on which `data` is a patch.",
    )
    stored_at = models.DateTimeField(default=timezone.now)
    data = models.BinaryField()

    def __str__(self) -> str:
        return str(self.digest)


class RowSet(models.Model):
    """The rows of a version. It is recorded after those that it links to, and its id says so."""

    version = models.OneToOneField(Version, models.PROTECT, related_name="rows")
    columns = models.JSONField()
    key = models.JSONField()
    ignore = models.JSONField(default=list)
    value = models.TextField(default="")
    period = models.TextField(default="")
    periods = models.JSONField(null=True, help_text="Those of its rows, unless they are many.")
    tolerance = models.FloatField(null=True)
    part_of = models.TextField(default="", help_text="The stage whose intermediate rows these are.")
    roster = models.TextField(default="", help_text="The stage whose keys it should hold.")
    controls = models.JSONField(default=list, help_text="Each has a period, rows and a total.")
    row_count = models.PositiveBigIntegerField()
    typical_value = models.FloatField(null=True, help_text="The mean magnitude of `value`.")

    def __str__(self) -> str:
        return f"rows of {self.version}"


class RowBlock(models.Model):
    rows = models.ForeignKey(RowSet, models.CASCADE, related_name="blocks", db_index=False)
    block = models.ForeignKey(Block, models.PROTECT, related_name="+")
    first_key = models.BinaryField()
    first_position = models.PositiveBigIntegerField()
    key_count = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rows", "first_position"], name="row_block_order")
        ]

    def __str__(self) -> str:
        return f"{self.key_count} keys from position {self.first_position}"


class LinkBlock(models.Model):
    """Links between row positions. The ranges serve walks in both directions."""

    edge = models.ForeignKey(Edge, models.CASCADE, related_name="blocks")
    block = models.ForeignKey(Block, models.PROTECT, related_name="+")
    first_child = models.PositiveBigIntegerField()
    last_child = models.PositiveBigIntegerField()
    first_parent = models.PositiveBigIntegerField()
    last_parent = models.PositiveBigIntegerField()

    def __str__(self) -> str:
        return f"links of rows {self.first_child} to {self.last_child}"


class StoredDiff(models.Model):
    """A cache: versions never change, so neither does their diff. Any row may be deleted."""

    versions = models.CharField(max_length=64, primary_key=True, help_text="Digest of their ids.")
    version_ids = models.JSONField(default=list)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.versions


class StoredProfile(models.Model):
    """A cache: one frame of a run's profile. Any run's may be deleted, all together."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=64, help_text="A digest of its format and scope columns.")
    name = models.TextField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "kind", "name"], name="profile_frame")
        ]

    def __str__(self) -> str:
        return self.name
