from django.db import models

from graphs.models.catalog import Dataset


class ColumnTag(models.Model):
    """A person says that a column is sensitive."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="column_tags")
    column = models.TextField()
    label = models.TextField()

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}"
