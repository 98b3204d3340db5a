"""Derivations from a job's `sql` facet, for outputs whose producer gives no column lineage."""

from collections.abc import Mapping
from datetime import datetime

from backtrail._columns.expressions import undated
from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name
from graphs.intake.loose import Loose
from graphs.intake.openlineage.derivations import derivation_of
from graphs.intake.openlineage.events import Facets
from graphs.intake.openlineage.feeds import symlinks_of
from lineage_core import limits

Datasets = Mapping[Name, Facets]


def derivations_of(
    inputs: Datasets,
    outputs: Datasets,
    job: Facets,
    interval: tuple[datetime | None, datetime | None] = (None, None),
) -> dict[Name, Derivation | None]:
    """What the producer states outranks what its SQL says."""
    stated = {name: derivation_of(name, facets, job) for name, facets in outputs.items()}
    if all(stated.values()):
        return stated
    traced = from_sql(inputs, outputs, job, interval)
    return {name: derivation or traced.get(name) for name, derivation in stated.items()}


def from_sql(
    inputs: Datasets, outputs: Datasets, job: Facets, interval: tuple[datetime | None, ...]
) -> Mapping[Name, Derivation]:
    """Only these events are asked for schemas, so the order of all others cannot count."""
    sql = Loose(job)["sql"]
    if not (inputs and 0 < len(sql["query"].text) <= limits.SQL_LENGTH):
        return {}
    # sqlglot is slow to import, and many servers never see a query.
    from graphs.analysis.sql.catalog import Known  # noqa: PLC0415
    from graphs.analysis.sql.tracing import derived  # noqa: PLC0415

    integration = Loose(job)["jobType"]["integration"].word.lower()

    def known(name: Name, facets: Facets) -> Known:
        fields = [field for field in Loose(facets)["schema"]["fields"] if field["name"].text]
        # With no catalog, dbt lists only the columns that somebody documented, and no types.
        is_partial = integration == "dbt" and not all(field["type"].text for field in fields)
        columns = tuple(field["name"].text for field in fields)
        aliases = tuple(sorted(symlinks_of(facets)))
        return Known(name, aliases, columns, is_whole=bool(columns) and not is_partial)

    schemes = sorted({name.namespace.partition(":")[0].lower() for name in outputs})
    return derived(
        undated(sql["query"].text, *interval),
        (sql["dialect"].word.lower(), integration, *schemes),
        *(tuple(known(name, side[name]) for name in sorted(side)) for side in (inputs, outputs)),
    )
