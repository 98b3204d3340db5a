"""Compares a document with the newest version of each table that it describes."""

from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Lower
from django.utils import timezone

from backtrail._columns.check import Report, gaps_in, report
from backtrail._columns.document import UNNAMED, Document
from backtrail._columns.graph import Column, Graph
from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name
from graphs.analysis.portable import names_in, versions_in
from graphs.analysis.timeline import Status
from graphs.intake.documents.importing import catch_up
from graphs.intake.documents.reading import as_kept
from graphs.models import Dataset, Version
from graphs.selectors.derivations import derivations, digests_of
from graphs.selectors.events import events_waiting
from lineage_core.batches import batches
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.wording import count, some

_REMEDY = "Import the document of its newest version, naming that version."


def check_document(document: Document, *, namespace: str = "", limit: Limit = UNLIMITED) -> Report:
    """Anyone may read a dataset, so here each counts as one of dplyneage's targets."""
    catch_up()
    names = names_in(document, namespace)
    given = versions_in(document, names, now=timezone.now())
    # Of a dataset's versions in an export, the first is the newest.
    tables = {names[id_]: id_ for id_ in reversed(document.made)}
    made = {id_: as_kept(given[id_]) for id_ in sorted(tables.values())}
    names |= {id_: each.dataset for id_, each in made.items()}
    limit.require((each.dataset.namespace for each in made.values()), "A table that it makes")
    groups = _groups(names.values())
    current = _current({groups[each.dataset] for each in made.values() if each.dataset in groups})

    namesakes = _namesakes(each.dataset for each in made.values() if each.dataset not in groups)
    old, new, notes = dict[str, Derivation](), dict[str, Derivation](), list[str]()
    unchecked = list(gaps_in(document, "the document"))
    for id_, each in made.items():
        where = f"{id_} in {each.dataset.namespace}"
        if each.dataset not in groups:
            near = namesakes.get(each.dataset._replace(name=each.dataset.name.lower()))
            if near or id_ == UNNAMED:
                hint = f", but {near} is" if near else ""
                unchecked.append(f"{where} is not on the server{hint}. Give the table's real name.")
            else:
                notes.append(f"{where} is new to the server.")
        elif (before := current[groups[each.dataset]]) is None:
            unchecked.append(f"{where} has no derivation on the server. {_REMEDY}")
            continue
        elif document.nodes[id_].underived:
            continue
        else:
            old[id_] = before
            unchecked += (f"{id_}.{c} has no derivation on the server." for c in before.undescribed)
        if each.derivation:
            new[id_] = each.derivation
    if not groups:
        spaces = some(sorted({name.namespace for name in names.values()}))
        unchecked.append(f"The server has none of these tables in {spaces}. Check the namespace.")
    if waiting := events_waiting():
        notes.append(f"The server has yet to fold in {count(waiting, 'event')}.")

    read = {name for each in (*old.values(), *new.values()) for name in each.inputs}
    labels = _labels(names, read, _groups(read) | groups)
    recorded, proposed = _graph(old, labels), _graph(new, labels)
    if (respelled := _respelled(recorded, proposed)) != recorded:
        notes.append("Columns that the server has in lower case were matched in any case.")
    return report(respelled, proposed, unchecked, notes)


def _respelled(old: Graph[str], new: Graph[str]) -> Graph[str]:
    """Run folders record their columns in lower case."""

    def named(graph: Graph[str]) -> set[Column[str]]:
        return {*graph.columns, *(end for ends in graph.edges for end in ends)}

    kept = named(old) & named(new)
    spellings = {Column(c.table, c.name.lower()): c for c in sorted(named(new) - kept)}

    def spelled(column: Column[str]) -> Column[str]:
        return column if column in kept else spellings.get(column, column)

    edges = {(spelled(source), spelled(to)): how for (source, to), how in old.edges.items()}
    return Graph([*map(spelled, old.columns)], edges)


def _groups(names: Iterable[Name]) -> dict[Name, UUID]:
    rows = Dataset.objects.values_list("namespace", "name", "group")
    return {
        Name(namespace, name): group
        for batch in batches({name.id for name in names})
        for namespace, name, group in rows.filter(pk__in=batch)
    }


def _namesakes(names: Iterable[Name]) -> dict[Name, str]:
    """The server's spellings of these, by their names in lower case."""
    rows = Dataset.objects.annotate(lower=Lower("name")).values_list("namespace", "lower", "name")
    return {
        Name(namespace, lower): name
        for batch in batches({name.name.lower() for name in names})
        for namespace, lower, name in rows.filter(lower__in=batch)
    }


def _current(groups: set[UUID]) -> dict[UUID, Derivation | None]:
    published = Version.objects.filter(dataset__group=OuterRef("pk"), status=Status.PUBLISHED)
    newest = Subquery(published.writes().newest_first().values("uid")[:1])
    found = Dataset.objects.filter(pk__in=groups).annotate(newest=newest)
    versions = dict(found.values_list("pk", "newest"))
    digests = digests_of(filter(None, versions.values()))
    stored = derivations(digests.values())
    return {group: stored.get(digests.get(uid, "")) for group, uid in versions.items()}


def _labels(
    nodes: Mapping[str, Name], read: set[Name], groups: Mapping[Name, UUID]
) -> dict[Name, str]:
    """One for each dataset, under any alias: the document's id for it, if it has one."""
    by_group: dict[Name | UUID, str] = {}
    for id_, name in nodes.items():
        by_group.setdefault(groups.get(name, name), id_)
    taken = set(nodes)
    for name in sorted(read):
        if (group := groups.get(name, name)) not in by_group:
            by_group[group] = "/".join(name) if name.name in taken else name.name
            taken.add(by_group[group])
    return {name: by_group[groups.get(name, name)] for name in read}


def _graph(tables: Mapping[str, Derivation], labels: Mapping[Name, str]) -> Graph[str]:
    return Graph(
        [Column(id_, c) for id_, each in tables.items() for c in each.columns + each.undescribed],
        {
            (Column(labels[source], source_column), Column(id_, column)): how
            for id_, each in tables.items()
            for source, source_column, column, how in each.edges
        },
    )
