"""What people declare: mappings, contracts and metrics."""

from functools import cached_property

from django.db import models
from django.urls import reverse

from graphs.analysis.names import id_for
from graphs.analysis.specs import TERMS, Content, Sort, Terms
from graphs.models.catalog import Dataset
from lineage_core import limits


class Spec(models.Model):
    """One version of a mapping, a contract or a metric. Its flows become `Declaration`s."""

    sort = models.CharField(max_length=8, choices={sort.value: sort.value for sort in Sort})
    key = models.UUIDField(help_text="Follows from what it is about. Its versions share it.")
    version = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    title = models.TextField()
    active = models.BooleanField()
    content = models.JSONField(help_text="Every field, as the API gives it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "version"], name="spec_identity")]

    def __str__(self) -> str:
        return f"{self.title}, version {self.version}" if self.version else self.title

    def get_absolute_url(self) -> str:
        return reverse("spec", args=[self.pk])

    @classmethod
    def of(cls, sort: str, content: Content) -> "Spec":
        terms = TERMS[sort](content)
        return cls(
            sort=sort,
            key=id_for(sort, *terms.identity),
            version=content["version"],
            title=terms.title,
            active=content["active"],
            content=content,
        )

    @cached_property
    def terms(self) -> Terms:
        return TERMS[self.sort](self.content)


class SpecFieldQuerySet(models.QuerySet["SpecField"]):
    def in_force(self) -> "SpecFieldQuerySet":
        return self.filter(spec__active=True).exclude(field="").order_by("field").distinct()


class SpecField(models.Model):
    """The index by which specs are found."""

    spec = models.ForeignKey(Spec, models.CASCADE, related_name="named")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    field = models.TextField(db_index=True, help_text="Case-folded. Blank for the whole dataset.")

    objects = SpecFieldQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.dataset}.{self.field}"
