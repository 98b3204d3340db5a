"""A dataset's derivation, from its facets: explicit `lineage` first, then `columnLineage`."""

from collections.abc import Iterable, Iterator

from backtrail._columns.graph import INDIRECT, How
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import Name
from graphs.intake.loose import Loose
from graphs.intake.openlineage.events import Facets


def derivation_of(dataset: Name, own: Facets, job: Facets | None = None) -> Derivation | None:
    facets = Loose(own)
    schema = [field["name"] for field in fields_in(facets["schema"]["fields"])]
    entries = [entry for entry in Loose(job)["lineage"]["entries"] if entry.name == dataset]
    for told, of_column, of_rows in (
        (entries or [facets["lineage"]], "inputs", "inputs"),
        ([facets["columnLineage"]], "inputFields", "dataset"),
    ):
        if fields := [field for each in told for field in each["fields"].items() if field[0]]:
            pickers = [source for each in told for source in each[of_rows]]
            described = [column for column, field in fields if _is_usable(field[of_column])]
            edges, named = _edges(fields, of_column, pickers, described), dict(fields)
            return Derivation.of(edges, described, [*schema, *named])
    return None


def fields_in(fields: Loose, within: str = "") -> Iterator[dict[str, str]]:
    """Of a schema facet, each structure before its own."""
    for field in fields:
        if name := field["name"].text:
            described = {part: field[part].text for part in ("type", "description")}
            yield {"name": within + name, **described}
            yield from fields_in(field["fields"], f"{within}{name}.")


def _is_usable(sources: Loose) -> bool:
    """A column with a source that cannot be followed must not pass for fully described."""
    return bool(sources) and all(map(_column, sources))


def _column(source: Loose) -> tuple[Name, str] | None:
    name, field = source.name, source["field"].text
    return (name, field) if name and field and source["type"].word != "JOB" else None


def _edges(
    fields: list[tuple[str, Loose]], of_column: str, pickers: list[Loose], described: list[str]
) -> Iterator[ColumnEdge]:
    for column, field in fields:
        # Before `transformations`, the facet spoke of a column as a whole.
        kind, expression = field["transformationType"].word, field["transformationDescription"].text
        plain = How(("identity",) if kind == "IDENTITY" else (), expression, masks=kind == "MASKED")
        yield from _from(field[of_column], [column], plain)
    yield from _from(pickers, described, How(("indirect",)))


def _from(sources: Iterable[Loose], columns: list[str], plain: How) -> Iterator[ColumnEdge]:
    for source in sources:
        if field := _column(source):
            for how in [_how(step) for step in source["transformations"]] or [plain]:
                yield from (ColumnEdge(*field, column, how) for column in columns)


def _how(step: Loose) -> How:
    way, kind = step["type"].word, step["subtype"].word.lower()
    if way == "INDIRECT":
        kind = kind if kind in INDIRECT else "indirect"
    elif way == "DIRECT" and kind in INDIRECT:
        kind = "transformation"
    masks = bool(step["masking"].flag)
    return How((kind,) if kind else (), step["description"].text, step["rule"].text, masks)
