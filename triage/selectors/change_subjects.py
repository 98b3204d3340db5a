"""Finds what somebody means to change, from as little as a column's name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple
from uuid import UUID

from django.db.models import TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Length

from graphs.analysis.derivations import Derivation
from graphs.models import Dataset, Declaration, Document, SpecField, Version
from graphs.selectors.datasets import datasets
from graphs.selectors.profiles import Profile, profiles
from lineage_core.batches import batches

_SHOWN = 30
_STEM = 3  # Names that are near one with a slip in it are sought by so many letters of each end.
_QUOTES = re.compile(r"[`\"'?]")
# Only these are spelled alike in every database's JSON.
_PLAIN = re.compile(r"[a-z0-9_]+")


class Subject(NamedTuple):
    profile: Profile
    column: str = ""


@dataclass(frozen=True)
class Subjects:
    columns: list[Subject]
    datasets: list[Subject]
    more: int
    only_near: bool
    """Nothing has that name, and these columns have one like it."""


def subjects(q: str) -> Subjects:
    """The last word may be a column, with its table before it or joined to it by a dot."""
    *words, last = _QUOTES.sub("", q).casefold().split() or [""]
    table, _, sought = last.rpartition(".")
    named = datasets(q=q).order_by(Length("name"), "name", "namespace")
    total, wholes = named.count(), list(named.values_list("pk", flat=True)[:_SHOWN])
    found = _columns_with(sought) if sought else {}
    if only_near := bool(sought) and not (found or wholes):
        found = _columns_near(sought)
    known = profiles([*wholes, *(group for group, _ in found)])

    def is_meant(each: Subject) -> bool:
        names = [f"{name.namespace} {name}.{each.column}" for name in each.profile.names]
        return any(all(word in name.casefold() for word in (*words, table)) for name in names)

    columns = sorted(
        filter(is_meant, (Subject(known[group], name) for (group, _), name in found.items())),
        key=lambda each: (len(each.column), each.profile.dataset.name, each.column),
    )
    more = max(len(columns) - _SHOWN, 0) + total - len(wholes)
    return Subjects(columns[:_SHOWN], [Subject(known[pk]) for pk in wholes], more, only_near)


def _columns_near(sought: str) -> dict[tuple[UUID, str], str]:
    found = _columns_with(sought[:_STEM]) | _columns_with(sought[-_STEM:])
    near = get_close_matches(sought, {folded for _, folded in found})
    return {key: name for key, name in found.items() if key[1] in near}


def _columns_with(text: str) -> dict[tuple[UUID, str], str]:
    """Each one's spelling, by its group and its name in lower case."""
    listed = Dataset.objects.filter(incidental=False).values_list("pk", "group")
    named = {(pk, name) for pk, name in _named_by_documents(text) if text in name.casefold()}
    declared = (
        SpecField.objects.in_force().filter(field__contains=text).values_list("dataset", "field")
    )
    found = [*declared, *sorted(named)]  # The declared have lost their letter case.
    groups = dict(listed) if found else {}
    return {(groups[pk], name.casefold()): name for pk, name in found if pk in groups}


def _named_by_documents(text: str) -> Iterator[tuple[UUID, str]]:
    """The columns in today's schemas and derivations, of those that the database finds likely."""
    holders = [
        Dataset.objects.values_list("pk").annotate(digest=KT("facts__schema__1")),
        Dataset.objects.values_list("pk").annotate(digest=KT("facts__stage schema__1")),
        Version.objects.filter(is_current=True).values_list("dataset", "derivation"),
        Declaration.objects.values_list("target", "derivation"),
    ]
    held: dict[str, set[UUID]] = defaultdict(set)
    for holder in holders:
        for pk, digest in holder.distinct():
            held[digest].add(pk)
    plain = max(_PLAIN.findall(text), key=len, default="")
    likely = Document.objects.alias(text=Cast("content", TextField())).filter(text__icontains=plain)
    for batch in batches(filter(None, held)):
        for digest, content in likely.filter(pk__in=batch).values_list("pk", "content").iterator():
            if isinstance(content, list):
                own = [column["name"] for column in content]
            else:
                made = Derivation(content)
                own = made.columns + made.undescribed
                for source, edges in made.inputs.items():
                    pk = source.id
                    yield from ((pk, column) for column, *_ in edges)
            yield from ((pk, name) for pk in held[digest] for name in own)
