"""Edges that someone states between versions. None may close a cycle."""

from typing import NoReturn

from graphs.models import Dataset, Edge, Version
from graphs.selectors.lineage import Direction, Lineage
from graphs.services.lock import record_lock
from graphs.signals import graph_changed
from lineage_core.audit import audit
from lineage_core.errors import Conflict


class Cycle(Conflict):
    code = "cycle"


@record_lock()
def edge_declare(*, source: Version, target: Version, actor: str) -> bool:
    """Returns whether it is new."""
    if Edge.objects.filter(source__whole=source.whole, target__whole=target.whole).exists():
        return False
    _refuse_cycle(source, target)
    Edge.objects.create(run=target.run, source=source, target=target, declared=True)
    graph_changed.send(Dataset, written=[])
    audit(actor=actor, action="edge.declare", subject=target, source=str(source))
    return True


def refuse_if_built_on_itself(version: Version) -> None:
    """For a version that is being recorded. Runs that merely overlap in time are no cycle."""
    built_on_it = Lineage.of_versions([version], Direction.DOWN)
    back = {
        link.near for link in built_on_it.reached.certain.links if link.far.id == version.whole_id
    }
    for stop in (stop for stop in built_on_it.stops if stop.node in back):
        _refuse([*built_on_it.path(stop), version])


def _refuse(path: list[object]) -> NoReturn:
    raise Cycle(f"That would close a cycle: {' -> '.join(map(str, path))}.")


def _refuse_cycle(source: Version, target: Version) -> None:
    if source.whole_id == target.whole_id:
        raise Cycle(f"{source} cannot be built from itself.")
    built_on_it = Lineage.of_versions([target], Direction.DOWN)
    for stop in built_on_it.stops:
        if stop.version and stop.version.uid == source.whole_id:
            _refuse([*built_on_it.path(stop), target])
    if not built_on_it.reached.complete:
        raise Cycle(f"Too much is built on {target} to rule out a cycle.")
