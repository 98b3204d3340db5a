import uuid

from django.db import models
from django.utils import timezone

from graphs.models.runs import Run
from lineage_core.models import Work


class Import(models.Model):
    """An uploaded run folder, and what became of it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    work = models.OneToOneField(Work, models.PROTECT, related_name="+")
    sender = models.TextField()
    namespaces = models.JSONField(default=list, help_text="Those that its sender is limited to.")
    size = models.PositiveBigIntegerField()
    run_uid = models.TextField(default="", help_text="Of the run that its run.json names.")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="imports")
    was_known = models.BooleanField(default=False, help_text="The run was already recorded.")

    def __str__(self) -> str:
        return str(self.id)


class ImportChunk(models.Model):
    """A piece of an upload, kept where every worker can reach it until its import ends.

    Chunks are written before their `Import`, each in a short transaction, hence no foreign key.
    """

    upload = models.UUIDField()
    ordinal = models.PositiveIntegerField()
    stored_at = models.DateTimeField(default=timezone.now)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "ordinal"], name="chunk_order")]

    def __str__(self) -> str:
        return f"chunk {self.ordinal} of {self.upload}"
