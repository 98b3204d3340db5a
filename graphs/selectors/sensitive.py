"""The sensitive columns, and the checklist of the datasets that hold them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from graphs.analysis.derivations import is_among
from graphs.analysis.sensitive import Basis, Holding, Place, SensitiveSpread, spread_of
from graphs.models import ColumnTag, Dataset, ManualFlow, Purge
from graphs.selectors.ever import EveryHop
from graphs.selectors.flows import flows_into
from graphs.selectors.profiles import Profile, load_writers, profiles
from lineage_core.wording import count


def column_tags() -> QuerySet[ColumnTag]:
    found = ColumnTag.objects.filter(withdrawn=False).select_related("dataset")
    return found.order_by("dataset__name", "dataset__namespace", "column")


class Sensitivity:
    """Remembers what it has read, so make one for each question."""

    def __init__(self) -> None:
        self._hops = EveryHop()

    @cached_property
    def tags(self) -> list[ColumnTag]:
        return list(column_tags())

    @cached_property
    def spread(self) -> SensitiveSpread:
        labels = {Place(tag.dataset.group_id, tag.column): tag.label for tag in self.tags}
        return spread_of(labels, self._hops, self._hops.columns)

    @cached_property
    def by_dataset(self) -> dict[UUID, set[str]]:
        """The sensitive columns in folded case, under each of a dataset's names.

        Intermediate rows have no column lineage, and an alias may give a cell any name.
        """
        spread, columns = self.spread, self._hops.columns
        held = {t: {h.column.casefold() for h in found} for t, found in spread.holdings.items()}
        held |= {part: columns[part] for part in filter(self.is_part, [*held, *spread.doubts])}
        return {name.pk: found for t, found in held.items() for name in self._hops.names[t]}

    @cached_property
    def unmatched(self) -> set[UUID]:
        """The tags whose column no schema or lineage names: they may be misspelt."""
        spread, named = self.spread, defaultdict[UUID, set[str]](set)
        copies = (h for found in spread.holdings.values() for h in found)
        vias = [h.via for h in copies if h.via and h.basis != Basis.SAME_NAME]
        for table, column in (*vias, *(each.source for each in spread.maskings)):
            named[table].add(column.casefold())
        return {
            tag.pk
            for tag in self.tags
            for group in [tag.dataset.group_id]
            if not is_among(tag.column, named[group] | self._hops.columns[group])
        }

    def is_part(self, group: UUID) -> bool:
        return all(name.stated.get("part") for name in self._hops.names[group])


def sensitive_columns(dataset: Dataset, names: list[str]) -> dict[str, Holding]:
    """Those of these columns that are sensitive, each with its label and the reason."""
    held = Sensitivity().spread.holdings.get(dataset.group_id, [])[::-1]
    return {name: h for name in names for h in held if is_among(name, [h.column.casefold()])}


class ColumnAt(NamedTuple):
    dataset: Dataset
    column: str

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}"


class Copy(NamedTuple):
    column: str
    basis: Basis
    label: str
    via: ColumnAt | None


class Masked(NamedTuple):
    source: ColumnAt
    target: ColumnAt
    expression: str


@dataclass(frozen=True)
class Item:
    profile: Profile
    copies: list[Copy]
    unknown_from: Dataset | None
    """Column lineage is missing on the way from there, so any of its columns may be a copy."""
    purge: Purge | None
    flows: list[ManualFlow]
    """Those that bring the cells here. They may do so again, and no version would show it."""

    @property
    def columns(self) -> list[str]:
        return sorted(copy.column.casefold() for copy in self.copies)

    @property
    def state(self) -> str:
        """A tick is outdated by a newer version, and by a copy that was not known then."""
        if self.purge is None:
            return "open"
        newest = self.profile.last_attempt
        same = self.purge.version_id == (newest.pk if newest else None)
        return "done" if same and {*self.columns} <= {*self.purge.columns} else "outdated"


class Checklist:
    def __init__(self) -> None:
        found = Sensitivity()
        self.tags, self.unmatched, self._spread = found.tags, found.unmatched, found.spread
        reached = dict.fromkeys([*self._spread.holdings, *self._spread.doubts])
        self._listed = [table for table in reached if not found.is_part(table)]
        masked = (each.target.table for each in self._spread.maskings)
        self._profiles = profiles([*reached, *masked]) if reached else {}

    @property
    def complete(self) -> bool:
        return self._spread.complete

    @property
    def summary(self) -> str:
        if not self.tags:
            return "No column is tagged as sensitive."
        holding = sum(bool(item.copies) for item in self.items)
        done = sum(item.state == "done" for item in self.items)
        doubtful = len(self.items) - holding
        more = f", and may be in {doubtful:,} more" if doubtful else ""
        cut = "" if self.complete else " There are more than could be followed."
        return (
            f"The cells of {count(len(self.tags), 'tagged column')} are in "
            f"{count(holding, 'dataset')}{more}. Purged: {done:,} of {len(self.items):,}.{cut}"
        )

    @cached_property
    def items(self) -> list[Item]:
        """Those known to hold a copy first, nearest to a tag first."""
        load_writers(self._profiles.values())
        ticks = Purge.objects.select_related("dataset").order_by("at")
        purges = {purge.dataset.group_id: purge for purge in ticks}
        flows = flows_into(self._listed)
        return [self._item(table, purges.get(table), flows[table]) for table in self._listed]

    @cached_property
    def masked(self) -> list[Masked]:
        return [
            Masked(self._at(source), self._at(target), how.expression)
            for source, target, how in self._spread.maskings
        ]

    def _item(self, table: UUID, purge: Purge | None, flows: list[ManualFlow]) -> Item:
        held, doubt = self._spread.holdings.get(table, []), self._spread.doubts.get(table)
        copies = [
            Copy(h.column, h.basis, h.label, self._at(h.via) if h.via else None) for h in held
        ]
        before = self._profiles[doubt].dataset if doubt else None
        holders = self._spread.holdings, self._spread.doubts
        bringing = [flow for flow in flows if any(flow.source.group_id in h for h in holders)]
        return Item(self._profiles[table], copies, before, purge, bringing)

    def _at(self, place: Place) -> ColumnAt:
        return ColumnAt(self._profiles[place.table].dataset, place.column)
