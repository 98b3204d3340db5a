"""Holds an event to its sender's namespaces before it is stored, so that a refold cannot differ."""

from collections.abc import Iterator
from typing import Any

from graphs.intake.loose import Loose
from graphs.intake.openlineage.events import Envelope, Mention, read_envelope
from graphs.intake.openlineage.feeds import symlinks_of, with_implied_datasets
from graphs.models import Event, Run, Version
from graphs.selectors.within import named_within
from lineage_core.namespaces import Limit, Outside
from lineage_core.wording import some

_OF_THE_READ = {"backtrail", "dataQualityMetrics", "inputStatistics", "subset", "version"}
_MISSED = {"dataQualityAssertions", "ownership", "symlinks", "tags"}


def confined_event(document: Any, limit: Limit) -> tuple[Any, list[Outside]]:
    """Less what it says of inputs that lie outside, and a notice of each loss that may matter."""
    event = read_envelope(document, "")
    _refuse_outside(event, limit)
    if event.run_id and _is_taken(event.run_id, limit):
        raise Outside(f"run.runId is that of a run outside {limit}, to which you are limited.")
    outside = [each for each in event.inputs if each.name.namespace not in limit]
    if not outside:
        return document, []
    sent = zip(Loose(document)["inputs"], event.inputs, strict=True)
    inputs = [given.value for given, each in sent if each.name.namespace in limit]
    inputs += (bare for each in outside for bare in _as_only_read(each))
    notices = [
        Outside(
            f"Events are stored without the {some(lost, 4)} of inputs in "
            f"{each.name.namespace!r}, since their sender is limited to {limit}."
        )
        for each in outside
        if (lost := sorted(_MISSED & each.facets.keys()))
    ]
    return document | {"inputs": inputs}, notices


def _refuse_outside(event: Envelope, limit: Limit) -> None:
    subject, outputs = event.subject, with_implied_datasets(event).outputs
    limit.require([subject.name.namespace], "The dataset" if event.kind == "DATASET" else "The job")
    limit.require((each.name.namespace for each in outputs), "An output")
    own = (each for each in (subject, *event.inputs, *outputs) if each.name.namespace in limit)
    limit.require((n.namespace for each in own for n in symlinks_of(each.facets)), "A symlink")


def _is_taken(run_id: str, limit: Limit) -> bool:
    """The waiting events come first, since a fold may turn them into a run meanwhile."""
    for stored in Event.objects.filter(run_id=run_id, state=Event.State.WAITING):
        event = with_implied_datasets(read_envelope(Event.parse(stored.text), stored.digest))
        if any(each.name.namespace not in limit for each in (event.subject, *event.outputs)):
            return True
    written = Version.objects.filter(run__uid=run_id).exclude(named_within(limit, "dataset__group"))
    elsewhere = Run.objects.filter(uid=run_id).exclude(limit.on("job__namespace"))
    return elsewhere.exists() or written.exists()


def _as_only_read(read: Mention) -> Iterator[dict[str, Any]]:
    """Its other names become inputs of their own, so that no edge is lost with the alias."""
    facets = {name: facet for name, facet in read.facets.items() if facet and name in _OF_THE_READ}
    for name in (read.name, *sorted(symlinks_of(read.facets))):
        yield {**name._asdict(), "facets": facets}
