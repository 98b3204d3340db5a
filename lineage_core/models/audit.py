from django.db import models


class AuditEntry(models.Model):
    """Who did what. Names are kept as text, so an entry outlives what it speaks of."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.TextField()
    action = models.CharField(max_length=64)
    subject = models.TextField()
    details = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"
