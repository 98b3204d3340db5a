from django.db import models


class Tally(models.Model):
    """How often a task has ended one way, in about one length of time.

    Workers serve no metrics and `Work` rows are deleted, so the running totals are kept here.
    """

    task = models.CharField(max_length=200)
    outcome = models.CharField(max_length=16)
    within = models.FloatField(help_text="The upper bound of their durations, in seconds.")
    count = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "outcome", "within"], name="tallied_once")
        ]

    def __str__(self) -> str:
        return f"{self.task} {self.outcome} within {self.within:g} s"
