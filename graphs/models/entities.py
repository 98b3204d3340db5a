"""Single entities of other services, the links between them, their events and their projections."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from graphs.models.runs import Run

EVENT = "event"
"""The type of every entity that is an event."""

_CORRELATED = ~Q(correlation_id="")


class EntityName(NamedTuple):
    type: str
    key: str

    def __str__(self) -> str:
        return f"{self.type} {self.key}"


class Entity(models.Model):
    """A quote, an order, an event. All its versions are one entity."""

    type = models.TextField()
    key = models.TextField(help_text="Its id, in the service that made it.")
    has_source = models.BooleanField(default=False, help_text="Some link leads to it.")

    class Meta:
        verbose_name_plural = "entities"
        constraints = [models.UniqueConstraint(fields=["key", "type"], name="entity_identity")]
        indexes = [models.Index(fields=["type", "has_source"], name="entity_of_type")]

    def __str__(self) -> str:
        return str(self.name)

    def get_absolute_url(self) -> str:
        """In the query, since a browser would resolve an id such as `a/../b` in a path."""
        return f"{reverse('entities')}?{urlencode({'type': self.type, 'id': self.key})}"

    @property
    def name(self) -> EntityName:
        return EntityName(self.type, self.key)


class EntityLink(models.Model):
    """One step, never changed or removed. Ids rise in the order in which links were committed."""

    source = models.ForeignKey(Entity, models.PROTECT, related_name="links_out", db_index=False)
    target = models.ForeignKey(Entity, models.PROTECT, related_name="links_in", db_index=False)
    digest = models.UUIDField(unique=True, help_text="Of all that it says but the time.")
    relationship = models.TextField()
    source_version = models.TextField(default="")
    target_version = models.TextField(default="")
    transformation = models.TextField(default="")
    rule_version = models.TextField(default="")
    run_id = models.TextField(default="", help_text="Of a run that Backtrail may never hear of.")
    input_hash = models.TextField(default="")
    output_hash = models.TextField(default="")
    correlation_id = models.TextField(default="")
    at = models.DateTimeField()
    sender = models.TextField()

    run: Run | None = None
    earlier_hashes: Sequence[str] = ()
    """What the steps that made its source, in the version that it read, gave as their output."""

    class Meta:
        constraints = [
            models.CheckConstraint(condition=~Q(source=F("target")), name="entity_link_leads_on"),
        ]
        indexes = [
            # A walk reads these alone, and never the table.
            models.Index(fields=["source", "id", "target"], name="entity_link_downstream"),
            models.Index(fields=["target", "id", "source"], name="entity_link_upstream"),
            models.Index(
                fields=["correlation_id"], condition=_CORRELATED, name="entity_link_correlated"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"

    @property
    def hash_matches(self) -> bool | None:
        if not (self.input_hash and self.earlier_hashes):
            return None
        return self.input_hash.lower() in map(str.lower, self.earlier_hashes)


class EntityEvent(models.Model):
    """What is known of an entity that is an event. Its cause is also a link."""

    entity = models.OneToOneField(Entity, models.PROTECT, primary_key=True, related_name="event")
    name = models.TextField()
    aggregate = models.ForeignKey(
        Entity, models.PROTECT, null=True, related_name="events", db_index=False
    )
    aggregate_version = models.PositiveBigIntegerField(null=True)
    causation_id = models.TextField(default="")
    correlation_id = models.TextField(default="")
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["aggregate", "aggregate_version"], name="entity_event_per_version"
            )
        ]
        indexes = [
            models.Index(
                fields=["correlation_id"], condition=_CORRELATED, name="entity_event_correlated"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.entity.key}"


class Projection(models.Model):
    """A read model, as it follows one type of aggregate."""

    name = models.TextField()
    aggregate_type = models.TextField()
    version = models.PositiveBigIntegerField(help_text="The highest that was reported.")
    handles = models.JSONField(default=list, help_text="Names of events. Empty for all.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["aggregate_type", "name"], name="projection_identity")
        ]

    def __str__(self) -> str:
        return self.name


class Checkpoint(models.Model):
    """The last event of one aggregate that a projection applied."""

    projection = models.ForeignKey(Projection, models.PROTECT, related_name="checkpoints")
    aggregate = models.ForeignKey(
        Entity, models.PROTECT, related_name="checkpoints", db_index=False
    )
    event_id = models.TextField(help_text="The event itself may come later, or never.")
    aggregate_version = models.PositiveBigIntegerField()
    projection_version = models.PositiveBigIntegerField()
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["aggregate", "projection"], name="checkpoint_identity")
        ]

    def __str__(self) -> str:
        return f"{self.projection} at version {self.aggregate_version} of {self.aggregate}"

    @property
    def progress(self) -> tuple[int, int]:
        """A new version of a projection is built from the first event again."""
        return self.projection_version, self.aggregate_version
