"""Data that leaves the pipelines, and the readers that they never hear of."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import starmap

from django.db.models import Max
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from graphs.analysis.claims import Level
from graphs.analysis.names import Name
from graphs.analysis.sensitive import Basis
from graphs.models import Dataset, ManualFlow, ReadLog
from graphs.selectors.read_logs import Reader, State
from graphs.selectors.sensitive import Checklist, Item
from lineage_core.wording import some
from triage.selectors.blind_spots.inventory import Inventory, routine_writes
from triage.selectors.blind_spots.owners import claim_url
from triage.selectors.blind_spots.spots import Brief, Findings, Spot, Subject, form_url

_LATELY = timedelta(days=30)


def exposed_copies(inventory: Inventory) -> Findings:
    """A dataset that only may hold one counts too: a manual flow never tells its columns."""
    checklist = Checklist()
    copies = [
        (dataset, item)
        for item in checklist.items
        for dataset in inventory.among([item.profile.dataset.pk])
        if _copied_columns(item) or item.unknown_from or item.flows
    ]
    spots = [spot for dataset, item in copies if (spot := _exposed(dataset, item))]
    return Findings(len(copies), spots, checklist.complete)


def unreviewed_flows(inventory: Inventory) -> Findings:
    spots = [
        Spot(
            Subject(
                (flow.pk, flow.review_on),
                Name(flow.source.namespace, str(flow)),
                flow.get_absolute_url(),
                flow.owner,
                inventory.among([flow.source.group_id, flow.target.group_id]),
            ),
            f"This manual flow was due for review on {flow.review_on}.",
            "Ask its owner whether it still runs. Then set the next date, or remove it.",
            flow.get_absolute_url(),
        )
        for flow in ManualFlow.objects.past_review().select_related("source", "target")
    ]
    return Findings(ManualFlow.objects.count(), spots)


def unknown_readers(inventory: Inventory) -> Findings:
    """A table's name that fits several datasets counts against each."""
    read, unknown = set[Brief](), defaultdict[Brief, list[Reader]](list)
    for reader in inventory.readers:
        for dataset in inventory.named(reader.datasets):
            read.add(dataset)
            if reader.state in (State.UNKNOWN, State.AMBIGUOUS):
                unknown[dataset].append(reader)
    return Findings(len(read), list(starmap(_unknown, unknown.items())))


def _unknown(dataset: Brief, readers: list[Reader]) -> Spot:
    names = sorted({reader.logged.reader for reader in readers})
    listed = {"state": readers[0].state, "q": readers[0].logged.table}
    return Spot(
        dataset.subject._replace(key=(dataset.id, names)),
        f"The graph does not know that it is read by {some(names)}.",
        "Register each reader that keeps a copy, and dismiss the rest.",
        f"{reverse('read-logs')}?{urlencode(listed)}",
    )


def stale_read_logs(inventory: Inventory) -> Findings:
    """Of each namespace that has had a log, or in which OpenLineage jobs write tables.

    A log is as old as its last read of a known dataset, so an old or a wrong one clears nothing.
    """
    compared = dict(ReadLog.objects.values_list("namespace").annotate(Max("compared_at")))
    matched = (reader.logged for reader in inventory.readers if reader.datasets)
    logged = {
        each.namespace: min(each.last_read_at, compared[each.namespace])
        for each in sorted(matched, key=lambda each: each.last_read_at)
        if each.namespace in compared
    }
    namespaces, lately = {*compared, *_warehouses(inventory)}, timezone.now() - _LATELY
    spots = [
        Spot(
            Subject(namespace, Name(namespace, namespace), reverse("read-logs")),
            f"No read after {until:%F} has been compared with the graph."
            if until
            else "No read of its datasets has ever been compared with the graph.",
            f"Export who read what in the last {_LATELY.days} days, and compare it.",
            form_url("read-logs", "compare", namespace=namespace),
        )
        for namespace in namespaces
        if not (until := logged.get(namespace)) or until < lately
    ]
    return Findings(len(namespaces), spots)


def _warehouses(inventory: Inventory) -> Iterator[str]:
    reported = routine_writes().filter(is_current=True, from_events=True)
    for job, group in reported.values_list("run__job", "dataset__group"):
        if (dataset := inventory.filled_by(job, group)) and dataset.kind == Dataset.Kind.TABLE:
            yield dataset.name.namespace


def _copied_columns(item: Item) -> list[str]:
    copied = (copy for copy in item.copies if copy.basis not in (Basis.TAGGED, Basis.ORIGINAL))
    return sorted({copy.column for copy in copied} - {""})


def _exposed(dataset: Brief, item: Item) -> Spot | None:
    """A purge does not settle a manual flow, which may bring the cells again unseen."""
    columns, flows = _copied_columns(item), item.flows
    subject = dataset.subject._replace(key=(dataset.id, columns, [flow.pk for flow in flows]))
    holds = f"It holds copies of {some(columns)}" if columns else "It may hold sensitive columns"
    if flows:
        return Spot(
            subject,
            f"{holds}, taken by hand from {some([str(flow.source) for flow in flows])}.",
            "Have the flow stopped and its copies deleted, and then remove it. "
            "If the copy is approved, accept this entry.",
            flows[0].get_absolute_url(),
        )
    if dataset.team or item.state == "done":
        return None
    fix_url = claim_url(Level.DATASET, dataset.name)
    return Spot(subject, f"{holds}, and no team owns it.", "Claim it for a team.", fix_url)
