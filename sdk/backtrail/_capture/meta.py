"""What a project says to Backtrail, under `meta`."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

from backtrail._dbt.project import Node
from backtrail._errors import BacktrailError
from backtrail._record.fields import key_of
from backtrail._record.relations import columns_of

_OF_ONE_COLUMN = ("value", "period")
_OF_COLUMNS = ("key", "ignore", "hashed", "omit")
_OF_STAGES = ("owner", "served", "tolerance", "criticality", "type", "roster", "contract_version")


@dataclass(frozen=True)
class Meta:
    key: tuple[str, ...]
    hashed: tuple[str, ...]
    omit: tuple[str, ...]
    fields: dict[str, Any]
    """Of the stage. One that is None is not to be guessed."""

    @classmethod
    def of(cls, node: Node) -> Self:
        name, meta = node["name"], _meta(node)
        given = meta.get("backtrail") or {}
        known = (*_OF_COLUMNS, *_OF_ONE_COLUMN, *_OF_STAGES)
        if not isinstance(given, dict) or given.keys() - known:
            raise BacktrailError(
                f"{name}: meta.backtrail may hold {', '.join(known)}; not {given!r}."
            )
        fields = dict(given)
        for role, columns in _roles(node).items():
            earlier = _listed(fields.get(role))
            fields[role] = columns[0] if role in _OF_ONE_COLUMN else [*earlier, *columns]
        if owner := meta.get("owner") or node.get("group") or node["config"].get("group"):
            fields.setdefault("owner", _owner(owner))
        key, hashed, omit = (_listed(fields.pop(role, None)) for role in ("key", "hashed", "omit"))
        return cls(key_of(name, key) if key else (), columns_of(hashed), columns_of(omit), fields)


def _meta(node: Node) -> dict[str, Any]:
    places = [node.get("source_meta"), node.get("meta"), (node.get("config") or {}).get("meta")]
    return {name: value for meta in places for name, value in (meta or {}).items()}


def _roles(node: Node) -> dict[str, list[str]]:
    """A column says `backtrail: hashed`, or lists several such words."""
    roles, known = defaultdict(list), (*_OF_COLUMNS, *_OF_ONE_COLUMN)
    for column in node.get("columns", {}).values():
        for role in _listed(_meta(column).get("backtrail")):
            if role not in known:
                where = f"{node['name']}.{column['name']}"
                raise BacktrailError(
                    f"{where}: meta.backtrail is one of {', '.join(known)}; not {role!r}."
                )
            roles[role].append(column["name"].strip('"'))
    return roles


def _listed(given: object) -> list[Any]:
    return given if isinstance(given, list) else [given] * (given is not None)


def _owner(given: object) -> str | None:
    """Other tools put a list there, or a name with an address."""
    first = _listed(given)[0]
    return first.get("name") or first.get("email") if isinstance(first, dict) else str(first)
