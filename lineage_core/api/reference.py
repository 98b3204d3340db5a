"""The OpenAPI description, laid out for a person to read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lineage_core.api.routes import ROLES
from lineage_core.api.schema import Json, description

_DEEPEST = 3


class Field(NamedTuple):
    name: str
    """With the path to it, as in `results[].id`."""
    type: str
    required: bool
    about: str


class Message(NamedTuple):
    title: str
    fields: list[Field]


class Operation(NamedTuple):
    id: str
    method: str
    path: str
    about: str
    roles: list[str]
    source: Json

    @property
    def messages(self) -> Iterator[Message]:
        """The query, the body, and each answer that is no error."""
        query = [each for each in self.source.get("parameters", ()) if each["in"] == "query"]
        if query:
            yield Message("Query", list(map(_parameter, query)))
        yield from _bodies("Body", self.source.get("requestBody", {}))
        for status, answer in self.source["responses"].items():
            if status < "400":
                yield from list(_bodies(f"Answer {status}", answer)) or [
                    Message(f"Answer {status}", [])
                ]


def operations() -> dict[str, list[Operation]]:
    """By the first part of their paths."""
    found = defaultdict(list)
    for path, methods in description()["paths"].items():
        for method, each in methods.items():
            told = each["operationId"], method.upper(), path, each.get("description", "")
            found[each["tags"][0].partition(".")[0]].append(Operation(*told, each[ROLES], each))
    return dict(found)


def errors() -> dict[str, str]:
    answers = next(iter(next(iter(description()["paths"].values())).values()))["responses"]
    return {status: _resolved(a)["description"] for status, a in answers.items() if status >= "400"}


def _parameter(each: Json) -> Field:
    about = each.get("description", "")
    return Field(each["name"], _type(each["schema"]), each.get("required", False), _prose(about))


def _bodies(title: str, message: Json) -> Iterator[Message]:
    for kind, content in message.get("content", {}).items():
        yield Message(f"{title}, {kind}", list(_fields(content.get("schema", {}), "", _DEEPEST)))


def _fields(schema: Json, prefix: str, depth: int) -> Iterator[Field]:
    schema = _resolved(schema)
    if "items" in schema:
        yield from _fields(schema["items"], f"{prefix}[]", depth)
    for name, each in schema.get("properties", {}).items() if depth else ():
        path, is_required = f"{prefix}.{name}".lstrip("."), name in schema.get("required", ())
        yield Field(path, _type(each), is_required, _prose(each.get("description", "")))
        yield from _fields(each, path, depth - 1)


def _type(schema: Json) -> str:
    whole = _resolved(schema)
    if "enum" in whole:
        text = " | ".join(str(value) for value in whole["enum"] if value)
    elif "items" in whole:
        text = f"list ({_type(whole['items'])})"
    else:
        text = whole.get("format") or whole.get("type", "any")
    return f"{text}, or null" if schema.get("nullable") else text


def _prose(text: str) -> str:
    """Less the list of choices, which the type gives."""
    return text.partition("* `")[0].strip()


def _resolved(schema: Json) -> Json:
    if "allOf" in schema:
        return _resolved(schema["allOf"][0])
    if "$ref" not in schema:
        return schema
    *_, kind, name = schema["$ref"].split("/")
    found: Json = description()["components"][kind][name]
    return found
