"""What is said of sensitive columns. Their copies are worked out when asked for, never stored."""

from uuid import UUID

from django.db import models

from graphs.analysis.names import id_for
from graphs.models.catalog import Dataset
from graphs.models.versions import Version


class ColumnTag(models.Model):
    """A column is sensitive. A withdrawn tag stays, so that no later event makes it again."""

    id = models.UUIDField(primary_key=True, help_text="Follows from dataset and column.")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="column_tags")
    column = models.TextField()
    label = models.TextField()
    tagged_by = models.TextField(default="", help_text="Blank: a tags facet.")
    withdrawn = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}"

    @classmethod
    def on(cls, dataset_id: UUID, column: str, **fields: str) -> "ColumnTag":
        id_ = id_for("tag", str(dataset_id), column.casefold())
        return cls(id=id_, dataset_id=dataset_id, column=column, **fields)


class Purge(models.Model):
    """A person vouches that a dataset, as it then stood, was purged."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    columns = models.JSONField(help_text="Those then known to be sensitive, in folded case.")
    actor = models.TextField()
    at = models.DateTimeField()
    note = models.TextField(default="")

    def __str__(self) -> str:
        return f"purge of {self.dataset}"
