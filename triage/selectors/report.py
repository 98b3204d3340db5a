"""An incident's report. It holds no clock, host or unordered set, so it is the same every time."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from graphs.models import Version
from graphs.selectors.lineage import Stop, VersionRef
from lineage_core.batches import batches
from triage.models import Incident
from triage.selectors.causes import causes_of
from triage.selectors.impact import Affected, Impact
from triage.selectors.incidents import activity_of
from triage.selectors.origins import Origins
from triage.selectors.outline import Outline
from triage.selectors.pauses import fared
from triage.selectors.quotes import IncidentVeil
from triage.selectors.replay import steps_of
from triage.selectors.veiled import veil_traces
from triage.wording.activity import entry_text
from triage.wording.incidents import summary
from triage.wording.traces import summary as trace_summary

Json = dict[str, Any]


def report_of(incident: Incident, veil: IncidentVeil) -> Json:
    impact, origins = Impact(incident), Origins(incident)
    outline, upstream, fingerprints = Outline(impact), origins.lineages, _fingerprints(impact)
    return {
        "format": 1,
        "incident": _incident(incident, veil) | {"onset": _time(impact.marking.onset)},
        "summary": summary(outline),
        "cause": _causes(incident, veil),
        "root_sources": _stops(stop for each in upstream for stop in each.root_sources),
        "orphan_roots": _stops(stop for each in upstream for stop in each.orphan_roots),
        "acyclic": impact.marking.acyclic and all(each.reached.acyclic for each in upstream),
        "complete": impact.complete and all(each.reached.complete for each in upstream),
        "gaps": [gap._asdict() for gap in outline.gaps],
        "affected_outputs": [
            output for each in impact.affected for output in _outputs(each, fingerprints)
        ],
        "served_values": _served(impact),
        "pauses": _pauses(incident),
        "replay": _replay(incident),
        "upstream_changes": [
            {"at": _time(change.at), "namespace": dataset.namespace, "dataset": dataset.name}
            | {"kind": change.kind.value, "text": change.text, "run_id": change.run}
            for dataset, _, change in origins.changes
        ],
        "timeline": [
            {"number": entry.number, "at": _time(entry.at), "actor": entry.actor}
            | {"action": entry.action, "text": entry_text(entry), "reason": entry.reason}
            | {"details": entry.details, "digest": entry.digest}
            for entry in map(veil.entry, activity_of(incident))
        ],
    }


def _time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z") if moment else None


def _incident(incident: Incident, veil: IncidentVeil) -> Json:
    return {
        "id": incident.pk,
        "title": veil.text(incident.pk, incident.title),
        "severity": incident.severity,
        "status": incident.status,
        "outcome": incident.outcome or None,
        "assignee": incident.assignee.username if incident.assignee else None,
        "opened_by": incident.opened_by,
        "opened_at": _time(incident.opened_at),
        "acknowledged_at": _time(incident.acknowledged_at),
        "closed_at": _time(incident.closed_at),
    }


def _causes(incident: Incident, veil: IncidentVeil) -> list[Json]:
    causes = causes_of(incident).filter(by_hand=False)
    shown = veil_traces([cause.trace for cause in causes if cause.trace], veil)
    summaries = {trace.pk: trace_summary(trace.key, trace.result) for trace, _ in shown}
    return [
        {
            "kind": cause.kind,
            "text": str(cause),
            "namespace": cause.dataset.namespace if cause.dataset else None,
            "dataset": cause.dataset.name if cause.dataset else None,
            "version": cause.version.name if cause.version else cause.version_name or None,
            "since": _time(cause.since),
            "until": _time(cause.until),
            "run_id": cause.run.uid if cause.run else None,
            "trace": summaries[cause.trace.pk] if cause.trace else None,
        }
        for cause in causes
    ]


def _stops(stops: Iterable[Stop]) -> list[Json]:
    named = {
        (stop.namespace, stop.name, stop.version.name if stop.version else "") for stop in stops
    }
    return [{"namespace": a, "dataset": b, "version": c or None} for a, b, c in sorted(named)]


def _fingerprints(impact: Impact) -> dict[object, str]:
    """A run folder or an artifact may supply that of a version from events."""
    known = Version.objects.exclude(fingerprint="").order_by("from_events", "uid")
    return {
        whole: fingerprint
        for batch in batches(suspect.mark.node for suspect in impact.suspects)
        for whole, fingerprint in known.filter(whole__uid__in=batch).values_list(
            "whole", "fingerprint"
        )
    }


def _outputs(each: Affected, fingerprints: dict[object, str]) -> Iterable[Json]:
    for suspect in sorted(each.suspects, key=lambda suspect: suspect.order):
        version, via = suspect.version, each.by_node.get(suspect.mark.via)
        yield {
            "namespace": suspect.dataset.namespace,
            "dataset": suspect.dataset.name,
            "version": _name(version),
            "run_id": version.run_id if version else None,
            "written_at": _time(version.written_at) if version else None,
            "fingerprint": fingerprints.get(suspect.mark.node),
            "certainty": suspect.mark.certainty,
            "replaced": not suspect.mark.lasts,
            "via": str(via) if via else None,
            "evidence": suspect.mark.evidence,
            "columns": suspect.mark.columns,
            "owner": each.profile.owner.team if each.profile.owner else None,
            "criticality": each.profile.criticality,
            "last_good_version": _name(each.last_good),
        }


def _name(version: VersionRef | None) -> str | None:
    return version.name if version else None


def _served(impact: Impact) -> list[Json]:
    return [
        {field: output[field] for field in ("namespace", "dataset", "version")}
        | dict.fromkeys(("touched", "unknown", "untouched"), 0)
        | {group["status"]: group["count"] for group in output["groups"]}
        for output in impact.marking.served
    ]


def _pauses(incident: Incident) -> list[Json]:
    return [
        {
            "namespace": held.pause.dataset.namespace,
            "dataset": held.pause.dataset.name,
            "paused_at": _time(held.pause.paused_at),
            "seen_at": _time(held.pause.seen_at),
            "resumed_at": _time(held.pause.resumed_at),
            "published_anyway": len(held.in_spite),
        }
        for held in fared(incident.pauses.select_related("dataset").order_by("pk"))
    ]


def _replay(incident: Incident) -> list[Json]:
    return [
        {
            "namespace": step.namespace,
            "job": step.job.name if step.job else None,
            "dataset": step.dataset.name,
            "interval": dict(zip(("start", "end"), map(_time, step.interval), strict=True))
            if step.interval
            else None,
            "done": step.done,
            "repaired_run_id": step.repaired.uid if step.repaired else None,
            "ticked_by": step.ticked_by or None,
        }
        for step in steps_of(incident)
    ]
