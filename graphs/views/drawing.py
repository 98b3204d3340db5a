"""The explorer's graph, as `static/js/lineage-graph.js` takes it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from graphs.analysis.columns import ANY
from graphs.selectors.columns import ColumnStop
from graphs.selectors.explorer import Field, Side
from graphs.selectors.lineage import Direction
from graphs.selectors.profiles import Profile, load_writers

Json = dict[str, Any]

_COLUMNS_DRAWN = 8  # On one card. The panel lists them all.


def graph_of(focus: Profile, opened: dict[Side, list[UUID]], selected: UUID | None) -> Json:
    nodes, edges, full = {focus.dataset.pk: card_of(focus)}, {}, False
    for side, openings in opened.items():
        unfolded = side.unfolded(openings, selected)
        full |= unfolded.full
        load_writers(side.places[dataset].profile for dataset in unfolded.shown[1:])
        for dataset in unfolded.shown[1:]:
            place = side.places[dataset]
            nodes.setdefault(dataset, card_of(place.profile) | {"versions": len(place.versions)})
        for dataset, count in unfolded.folded.items():
            nodes[dataset]["folded"][side.direction] = count
        for orphan in side.orphan_roots:
            nodes.get(orphan.dataset.pk, {})["orphan"] = True
    for side in opened:
        for (near, far), certain in side.links.items():
            if near in nodes and far in nodes:
                ends = (far, near) if side.direction == Direction.UP else (near, far)
                edges[ends] = {"source": ends[0], "target": ends[1], "certain": certain}
                edges[ends] |= {"manual": True} if (near, far) in side.manual_links else {}
    _add_columns(nodes, edges, opened)
    return {"nodes": list(nodes.values()), "edges": list(edges.values()), "full": full}


def card_of(profile: Profile) -> Json:
    return {
        "id": profile.dataset.pk,
        "name": profile.dataset.name,
        "namespace": profile.dataset.namespace,
        "type": profile.type,
        "criticality": profile.criticality,
        "owner": profile.owner.team if profile.owner else None,
        "trouble": profile.trouble,
        "suspect": profile.suspicion,
        "folded": {},
    }


def _add_columns(
    nodes: dict[UUID, Json], edges: dict[tuple[UUID, UUID], Json], sides: Iterable[Side]
) -> None:
    """A card gains its columns, and an edge the pairs of them that it joins, by their places."""
    found = defaultdict[UUID, dict[str, ColumnStop]](dict)
    for side in sides:
        for dataset in nodes.keys() & side.columns.keys():
            found[dataset] = side.columns[dataset] | found[dataset]
    places = dict[Field, int]()
    for dataset, columns in found.items():
        drawn = sorted(columns, key=lambda key: (bool(columns[key].depth), key == ANY, key))
        del drawn[_COLUMNS_DRAWN:]
        places |= {(dataset, key): place for place, key in enumerate(drawn)}
        nodes[dataset]["columns"] = [_chip(columns[key]) for key in drawn]
        nodes[dataset]["more_columns"] = len(columns) - len(drawn)
    for side in sides:
        for source, target, look in side.column_links(places):
            if edge := edges.get((source[0], target[0])):
                pair = {"source": places[source], "target": places[target], "look": look}
                edge.setdefault("columns", []).append(pair)


def _chip(column: ColumnStop) -> Json:
    return {"name": column.column, "url": column.url, "known": column.is_known}
