"""What specs and manual flows share: people type their names, and may misspell them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from graphs.analysis.names import Name
from graphs.models import Alias, Dataset, Declaration, Read, SpecField, Version
from lineage_core.batches import batches
from lineage_core.wording import count, some

AUDITED = 100  # Of a file's entries, so many are named in the audit log.


class Receipt(NamedTuple):
    added: int
    changed: int
    unchanged: int
    replaced: int
    """Versions of a mapping that gave way to the file's."""
    new_datasets: list[Name]
    """A misspelt name shows here."""
    ignored_columns: Sequence[str]

    @property
    def summary(self) -> str:
        told = f"{self.added:,} added, {self.changed:,} changed, {self.unchanged:,} unchanged."
        if self.replaced:
            told += f" {count(self.replaced, 'other version')} removed."
        if self.new_datasets:
            told += f" Not known before: {some([name.name for name in self.new_datasets])}."
        if self.ignored_columns:
            told += f" Columns not read: {some(self.ignored_columns, 10)}."
        return told


def names_unknown(names: Collection[Name]) -> list[Name]:
    found = Dataset.objects.filter(incidental=False).values_list("pk", flat=True)
    known = {pk for batch in batches(n.id for n in names) for pk in found.filter(pk__in=batch)}
    return sorted(name for name in names if name.id not in known)


def datasets_hide_unused(names: Collection[Name]) -> None:
    """A misspelt name leaves the lists once it is put right. Any later mention brings it back."""
    uses = [
        ~Exists(model._default_manager.filter(**{field: OuterRef("pk")}))
        for model, fields in (
            (SpecField, ["dataset"]),
            (Version, ["dataset"]),
            (Read, ["dataset"]),
            (Declaration, ["source", "target"]),
            (Alias, ["dataset", "same_as"]),
        )
        for field in fields
    ]
    for batch in batches(name.id for name in names):
        unused = [d.pk for d in Dataset.objects.filter(*uses, pk__in=batch) if not d.stated]
        Dataset.objects.filter(pk__in=unused).update(incidental=True)
