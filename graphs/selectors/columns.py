"""What one column comes from or feeds, in today's graph or from a version."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from django.urls import reverse
from django.utils.http import urlencode

from backtrail._columns.graph import How
from graphs.analysis.columns import ANY, ColumnWalk
from graphs.analysis.reach import Reach, reach
from graphs.analysis.versions import Evidence, Node
from graphs.models import Dataset, SpecField, Version
from graphs.selectors.declared import step_from_versions
from graphs.selectors.derivations import derivations, digests_of
from graphs.selectors.hops import StoredHops
from graphs.selectors.lineage import Direction, Lineage, Stop, VersionRef, certainty, node_of
from graphs.selectors.profiles import Profile
from graphs.selectors.today import dependencies


class ColumnLineage(Lineage):
    """Its `stops` are the tables that the column may touch, and its `columns` what is known."""

    def __init__(self, direction: Direction, walk: ColumnWalk) -> None:
        super().__init__(direction, walk.tables)
        self.walk = walk

    @classmethod
    def of_column(
        cls,
        start: Dataset | Iterable[Version],
        column: str,
        direction: Direction,
        depth: int | None = None,
        enough: int | None = None,
    ) -> "ColumnLineage":
        """From a dataset, in today's graph; or from versions."""
        hops = StoredHops(upstream=(upstream := direction == Direction.UP))
        walk = partial(ColumnWalk, upstream=upstream, depth=depth, enough=enough)
        if isinstance(start, Dataset):
            return cls(
                direction, walk([(Node(start.group_id, start.group_id), column)], hops.today)
            )
        step = partial(hops.along, step_from_versions(upstream=upstream))
        return cls(direction, walk([(node_of(version), column) for version in start], step))

    @property
    def complete(self) -> bool:
        return super().complete and not self.unknown and self.knows_its_column

    def results(self, *, ranked: bool) -> list["ColumnStop"]:
        if ranked:
            return self._known_in(sorted(self._numbers, key=lambda stop: stop.rank))
        return self.columns

    @cached_property
    def knows_its_column(self) -> bool:
        """A misspelt name feeds nothing either, and must not pass for a column without readers."""
        known = self.walk.known
        first = (link for link in known.links if not known.depth[link.near])
        if any(known.depth[link.far] and link.evidence != Evidence.MANUAL for link in first):
            return True
        start = self._stop(self.walk.starts[0])
        version = Version.objects.filter(uid=start.stop.node.id).first()
        names = {*column_names(start.profile), *column_names(start.profile, version)}
        return start.column.casefold() in map(str.casefold, names)

    @cached_property
    def columns(self) -> list["ColumnStop"]:
        """Those that column edges lead to: nearest first, without the start."""
        depth = self.walk.known.depth
        return sorted(self._known_in(self._numbers), key=lambda column: depth[column.number])

    @cached_property
    def unknown(self) -> list[Stop]:
        """Tables that it may touch beyond those columns: column lineage is missing on the way."""
        known = self.walk.known.depth
        return [stop for stop, numbers in self._numbers.items() if not known.keys() >= {*numbers}]

    @property
    def reached_columns(self) -> Iterator["ColumnStop"]:
        """The start first, and `ANY` too."""
        return (column for stop in self._numbers for column in self.columns_in(stop))

    def columns_in(self, stop: Stop) -> list["ColumnStop"]:
        """All that were reached there, the start and `ANY` too."""
        return [ColumnStop(self, number, stop) for number in self._numbers.get(stop, ())]

    def _known_in(self, stops: Iterable[Stop]) -> list["ColumnStop"]:
        """A view that was passed at several times has each column once."""
        depth, name, found = self.walk.known.depth, self.walk.name, []
        for stop in stops:
            named = {name(n): n for n in reversed(self._numbers[stop]) if depth.get(n)}
            found += [ColumnStop(self, named[each], stop) for each in sorted(named)]
        return found

    def _stop(self, number: int) -> "ColumnStop":
        return ColumnStop(self, number, self._stops[self.walk.node(number).id])

    @cached_property
    def _numbers(self) -> dict[Stop, list[int]]:
        starts = (stop for stop in self._stops.values() if not stop.depth)
        found: dict[Stop, list[int]] = {stop: [] for stop in (*starts, *self.stops)}
        for node, numbers in self.walk.by_table.items():
            found.get(self._stops[node.id], []).extend(numbers)
        return found

    @cached_property
    def _roots(self) -> list[Stop]:
        """A column may begin in a table that has inputs: it is then a constant, and no orphan."""
        return [stop for stop in super()._roots if not self.walk.has_neighbours(stop.node)]


@dataclass(slots=True)
class ColumnStop:
    lineage: ColumnLineage
    number: int
    stop: Stop

    def __str__(self) -> str:
        return self.stop.name if self.column == ANY else f"{self.stop.name}.{self.column}"

    @property
    def column(self) -> str:
        return self.lineage.walk.name(self.number)

    @property
    def namespace(self) -> str:
        return self.stop.namespace

    @property
    def name(self) -> str:
        return self.stop.name

    @property
    def version(self) -> VersionRef | None:
        return self.stop.version

    @property
    def profile(self) -> Profile:
        return self.stop.profile

    @property
    def url(self) -> str:
        asked = {"column": self.column, "version": str(self.version.uid) if self.version else ""}
        return f"{reverse('explorer', args=[self.profile.dataset.pk])}?{urlencode(asked)}"

    @property
    def is_known(self) -> bool:
        return self.number in self.lineage.walk.known.depth

    @property
    def part(self) -> Reach[int]:
        return self.lineage.walk.known if self.is_known else self.lineage.walk.reached

    @property
    def depth(self) -> int:
        return self.part.depth[self.number]

    @property
    def certain(self) -> bool:
        return self.number in self.part.certain.depth

    @property
    def certainty(self) -> str:
        return certainty(self.certain)

    @property
    def evidence(self) -> str:
        link = self.part.arrivals.get(self.number)
        return link.evidence if link else ""

    @property
    def how(self) -> How | None:
        link = self.part.arrivals.get(self.number)
        return self.lineage.walk.how(link) if link else None

    @property
    def via(self) -> "ColumnStop | None":
        link = self.part.arrivals.get(self.number)
        return self.lineage._stop(link.near) if link else None


def lineage_of(
    start: Dataset | Iterable[Version],
    column: str,
    direction: Direction,
    depth: int | None = None,
    enough: int | None = None,
) -> Lineage:
    """Of a column or, given none, of the whole."""
    if column:
        return ColumnLineage.of_column(start, column, direction, depth, enough)
    if isinstance(start, Dataset):
        return Lineage.today_of([start.group_id], direction, depth, enough)
    step = step_from_versions(upstream=direction == Direction.UP)
    return Lineage(direction, reach(map(node_of, start), step, depth, enough=enough))


def column_names(profile: Profile, version: Version | None = None) -> list[str]:
    """From its schema, its derivations and its readers', and what is declared. Each comes once."""
    group, own_names = profile.dataset.pk, [name.full_name for name in profile.names]
    schema = version.schema.content if version and version.schema else profile.schema
    found = [column["name"] for column in schema or ()]
    own = (each.derivation for each in dependencies(derivations=True, target=[group]))
    digests = digests_of([version.whole_id]).values() if version else filter(None, own)
    for made in derivations(digests).values():
        found += made.columns + made.undescribed
    readers = (each.derivation for each in dependencies(derivations=True, source=[group]))
    for made in derivations(filter(None, readers)).values():
        found += sorted(edge[0] for name in own_names for edge in made.inputs.get(name, ()))
    found += (
        SpecField.objects.in_force().filter(dataset__group=group).values_list("field", flat=True)
    )
    spellings: dict[str, str] = {}
    for name in found:
        spellings.setdefault(name.casefold(), name)
    return list(spellings.values())
