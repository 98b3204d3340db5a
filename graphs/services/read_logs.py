"""Keeps what read logs say, and what people make of the readers in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction

from graphs.analysis.names import Name, id_for
from graphs.analysis.table_names import namespaces_for
from graphs.models import DismissedReader, ManualFlow, Readership, ReadLog
from graphs.selectors.read_logs import Readers, table_names
from graphs.services.flows import flow_register
from graphs.services.lock import give_way, record_lock
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.wording import count, some

_READERS_NAMESPACE = "manual"
"""Where a registered reader's copy lies, until someone says better."""

_STORED_AT_ONCE = 5_000


class Logged(NamedTuple):
    namespace: str
    """Blank if nobody said."""
    reader: str
    table: str


Reads = Mapping[Logged, Sequence[datetime]]


class Comparison(NamedTuple):
    logs: list[ReadLog]
    """One for each namespace."""
    readers: Readers
    lines_without_table: int

    @property
    def summary(self) -> str:
        reads = count(sum(log.reads for log in self.logs), "read")
        told = f"{reads} in {some([log.namespace for log in self.logs])}. {self.readers.summary}"
        if self.lines_without_table:
            told += f" {count(self.lines_without_table, 'line')} named no table."
        return told


def read_log_compare(
    *, name: str, reads: Reads, lines_without_table: int, actor: str
) -> Comparison:
    logged, times = _gathered(reads)
    by_namespace = defaultdict[str, list[datetime]](list)
    for pk, each in logged.items():
        by_namespace[each.namespace] += times[pk]
    logs = [ReadLog(name=name, namespace=n, **_span(found)) for n, found in by_namespace.items()]
    rows: list[Readership] = []
    for batch in batches(logged, _STORED_AT_ONCE):
        if rows:
            give_way()
        rows += _merge({pk: logged[pk] for pk in batch}, times)
    with transaction.atomic():
        ReadLog.objects.bulk_create(logs)
        total = sum(log.reads for log in logs)
        audit(actor=actor, action="readlog.compare", subject=name, reads=total)
    return Comparison(logs, Readers(rows), lines_without_table)


@record_lock()
def reader_register(*, pk: UUID, actor: str, **given: Any) -> ManualFlow:
    """`given` has any of a flow's fields. The rest follow from the log."""
    logged = _held(pk)
    if logged.flow:
        return logged.flow
    [reader] = Readers([logged]).all
    if len(reader.datasets) > 1 and "source" not in given:
        names = some([repr(name.name) for name in reader.datasets])
        raise BacktrailError(f"{logged.table!r} may be any of {names}. Say which, as source.")
    told: dict[str, Any] = {
        "source": reader.source,
        "target": Name(_READERS_NAMESPACE, logged.reader),
        "owner": logged.reader,
        "note": f"Found in a read log of {logged.namespace}.",
    }
    logged.flow, logged.dismissed = flow_register(**told | given, actor=actor), False
    logged.save()
    audit(actor=actor, action="reader.register", subject=logged, flow=str(logged.flow))
    return logged.flow


@record_lock()
def reader_dismiss(*, pk: UUID, dismissed: bool, everywhere: bool, actor: str) -> Readership:
    """`everywhere`: whatever it reads in its namespace. Taking either back takes back both."""
    logged = _held(pk)
    who: dict[str, Any] = {"namespace": logged.namespace, "reader": logged.reader.casefold()}
    if not dismissed:
        DismissedReader.objects.filter(**who).delete()
    elif everywhere:
        DismissedReader.objects.get_or_create(**who)
    logged.dismissed = dismissed and not everywhere
    logged.save()
    action = "reader.dismiss" if dismissed else "reader.restore"
    audit(actor=actor, action=action, subject=logged, everywhere=everywhere)
    return logged


def _held(pk: UUID) -> Readership:
    if logged := Readership.objects.filter(pk=pk).first():
        return logged
    raise NotFound("No log has such a reader.")


def _gathered(reads: Reads) -> tuple[dict[UUID, Logged], dict[UUID, list[datetime]]]:
    """Spellings of one reader and one dataset come together."""
    unplaced = {each.table for each in reads if not each.namespace}
    default = _namespace_of(unplaced) if unplaced else ""
    names = table_names({each.namespace or default for each in reads})
    logged, times = dict[UUID, Logged](), defaultdict[UUID, list[datetime]](list)
    for each, found in reads.items():
        namespace = each.namespace or default
        meant = names[namespace].matches(each.table)
        table = meant[0].name if len(meant) == 1 else each.table.casefold()
        pk = id_for("readership", namespace, each.reader.casefold(), table)
        logged.setdefault(pk, each._replace(namespace=namespace))
        times[pk] += found
    return logged, times


def _namespace_of(tables: set[str]) -> str:
    match namespaces_for(tables, table_names()):
        case [namespace]:
            return namespace
        case []:
            problem = "No table in the log is a known dataset"
        case several:
            problem = f"The log's tables are found in {some([*map(repr, several)], 5)}"
    raise BacktrailError(f"{problem}. Say which namespace it is of.")


def _span(times: Sequence[datetime]) -> dict[str, Any]:
    return {"reads": len(times), "first_read_at": min(times), "last_read_at": max(times)}


@record_lock()
def _merge(logged: Mapping[UUID, Logged], times: Mapping[UUID, list[datetime]]) -> list[Readership]:
    """It can be repeated, so a log that was cut short can be sent again."""
    held = Readership.objects.in_bulk(logged)
    rows = [
        _extended(held[pk], times[pk])
        if pk in held
        else Readership(id=pk, **each._asdict(), **_span(times[pk]))
        for pk, each in logged.items()
    ]
    fields = ["reads", "first_read_at", "last_read_at"]
    return Readership.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )


def _extended(held: Readership, times: Sequence[datetime]) -> Readership:
    """Logs overlap, so the reads within the span that is known are taken to be counted."""
    first, last = held.first_read_at, held.last_read_at
    within = sum(first <= at <= last for at in times)
    held.reads = max(held.reads, within) + len(times) - within
    held.first_read_at, held.last_read_at = min(first, *times), max(last, *times)
    return held
