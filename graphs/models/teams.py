"""What people say of many names at once: who owns them, and which are sources."""

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from graphs.analysis.claims import Claims, Level, Owner
from graphs.analysis.names import Pattern
from lineage_core import limits


class Team(models.Model):
    name = models.CharField(max_length=limits.NAME_LENGTH, unique=True)
    contacts = models.TextField(blank=True, help_text="One way to reach the team on each line.")
    runbook_url = models.TextField(blank=True)
    fallback = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=~Q(fallback=F("id")), name="fallback_is_another_team")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("team", args=[self.pk])


class Rule(models.Model):
    namespace = models.TextField()
    name = models.TextField()

    class Meta:
        abstract = True
        ordering = ["namespace", "name"]

    def __str__(self) -> str:
        return f"{self.name} in {self.namespace}"

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.namespace, self.name)


class Claim(Rule):
    """A team owns the stages, datasets or namespaces that match."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="claims")
    level = models.CharField(max_length=16, choices={level.value: level.value for level in Level})

    @classmethod
    def gathered(cls) -> Claims:
        rows = cls.objects.order_by().values_list("namespace", "name", "team__name", "level")
        return Claims((Pattern(*names), Owner(team, Level(level))) for *names, team, level in rows)


class SourceRule(Rule):
    """Datasets that match come from outside, so lineage that ends there is not broken."""
