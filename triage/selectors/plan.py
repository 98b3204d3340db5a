"""The replay plan that follows from a blast radius."""

from collections import defaultdict
from collections.abc import Hashable
from datetime import datetime
from uuid import UUID

from graphs.analysis.names import id_for
from graphs.analysis.ordering import upstream_first
from graphs.analysis.reach import Link, along, reach
from graphs.analysis.timeline import Status
from graphs.analysis.versions import Evidence, Node
from graphs.models import Version
from graphs.selectors.backfills import doubted_writes
from lineage_core.batches import among
from triage.models import Step
from triage.selectors.radius import Radius

Runs = dict[Hashable, list[tuple[datetime, int]]]


def plan_for(radius: Radius) -> list[Step]:
    """Unsaved, and in running order."""
    members: dict[UUID, list[Node]] = defaultdict(list)
    step_of: dict[UUID, UUID] = {}
    for id_, (node, *_) in radius.nodes.items():
        written = radius.versions.get(id_)
        work = written[2:5] if written and not node.during else (id_,)
        step_of[id_] = id_for("step", str(radius.incident.pk), *map(str, work))
        members[step_of[id_]].append(node)

    def preference(step: UUID) -> tuple[bool, datetime, int, UUID]:
        depth = min(radius.reached.depth[node] for node in members[step])
        return depth > 0, min(_time(radius, node) for node in members[step]), depth, step

    flows = (
        (step_of[link.near.id], step_of[link.far.id])
        for link in radius.links
        if link.near.id in step_of
    )
    ordered = upstream_first(sorted(members, key=preference), flows)
    # A view shows its tables as they are now, so it is right again once they are.
    needed = (id_ for id_ in ordered if not _is_view(members[id_][0]))
    clean = _clean_runs(radius)
    plan = [_step(radius, id_, place, members[id_], clean) for place, id_ in enumerate(needed, 1)]
    _note_sources(plan, radius.links, step_of)
    return plan


def _note_sources(plan: list[Step], links: list[Link[Node]], step_of: dict[UUID, UUID]) -> None:
    """Of manual flows, through any views. Only earlier steps count, or a loop could never end."""
    steps, copied = {step.pk: step for step in plan}, defaultdict(set)
    through_views = []
    for link in (link for link in links if link.near.id in step_of):
        source, target = step_of[link.near.id], step_of[link.far.id]
        if target not in steps:
            through_views.append(Link(target, source))
        elif link.evidence == Evidence.MANUAL and link.far.is_unrecorded:
            copied[steps[target]].add(source)
    up = along(through_views)
    for step, sources in copied.items():
        found = (steps[id_] for id_ in reach(sources, up).depth if id_ in steps)
        step.after = sorted(str(each.pk) for each in found if each.position < step.position)


def _is_view(node: Node) -> bool:
    return bool(node.during) and not node.is_unrecorded


def _time(radius: Radius, node: Node) -> datetime:
    return node.during[0] if node.during else radius.versions[node.id].at


def _step(radius: Radius, id_: UUID, position: int, nodes: list[Node], clean: Runs) -> Step:
    step = Step(id=id_, incident=radius.incident, position=position, outputs=1)
    if nodes[0].is_unrecorded:
        step.dataset_id, step.job_id = nodes[0].dataset, radius.spread.declarers.get(nodes[0].id)
        step.done = not radius.lasts(nodes[0].id)
        return step
    in_order = sorted(nodes, key=lambda node: (_time(radius, node), node))
    last = {node.dataset: radius.versions[node.id] for node in in_order}
    broken = radius.versions[in_order[-1].id]
    step.dataset_id, step.job_id, step.broken_id = broken.dataset, broken.job, broken.run
    # One job may write different datasets in different runs, and each must be written again.
    repairs = [
        min((run for run in clean[dataset, *bad[2:5]] if run[0] > bad.at), default=None)
        for dataset, bad in last.items()
    ]
    # With no interval to go by, a run may have written another partition than the bad one.
    parts = (node.id for node in nodes if radius.versions[node.id].partitions)
    left = broken.interval_start is None and any(map(radius.lasts, parts))
    step.outputs, step.done = len(last), all(repairs) and not left
    step.repaired_id = max(filter(None, repairs))[1] if step.done else None
    return step


def _clean_runs(radius: Radius) -> Runs:
    """By dataset, job and interval."""
    found: Runs = defaultdict(list)
    since = min((version.at for version in radius.versions.values()), default=None)
    if not (since and radius.reached.complete):
        return found
    doubted = doubted_writes(since)
    work = "dataset__group", "run__job", "run__interval_start", "run__interval_end"
    later = Version.objects.filter(
        dataset__group__in=among(radius.datasets), status=Status.PUBLISHED, run__at__gt=since
    )
    for whole, at, run, *key in later.values_list("whole", "run__at", "run", *work):
        if whole not in radius.bad and whole not in doubted:
            found[tuple(key)].append((at, run))
    return found
