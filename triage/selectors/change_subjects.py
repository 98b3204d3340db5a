"""Finds what somebody means to change, from as little as a column's name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Length

from graphs.analysis.derivations import Derivation
from graphs.models import Dataset, Declaration, Document, SpecField, Version
from graphs.selectors.datasets import datasets
from graphs.selectors.profiles import Profile, profiles
from lineage_core.batches import among, batches

_SHOWN = 30
_DIGESTS_AT_ONCE = 30_000  # Each batch reads every dataset.
_STEM = 3  # Names that are near one with a slip in it are sought by so many letters of each end.
_QUOTES = re.compile(r"[`\"'?]")
# Only these are spelled alike in every database's JSON.
_PLAIN = re.compile(r"[a-z0-9_]+")

_Columns = dict[tuple[UUID, str], str]
"""Each one's spelling, by its group and its name in lower case."""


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
    named = datasets(q=q).order_by(Length("name"), "name", "namespace")
    total, wholes = named.count(), list(named.values_list("pk", flat=True)[:_SHOWN])
    columns = columns_named(q)
    if only_near := not (columns or wholes):
        columns = columns_named(q, _columns_near)
    known, more = profiles(wholes), max(len(columns) - _SHOWN, 0) + total - len(wholes)
    return Subjects(columns[:_SHOWN], [Subject(known[pk]) for pk in wholes], more, only_near)


def columns_named(q: str, find: Callable[[str], _Columns] | None = None) -> list[Subject]:
    """The last word is sought, with its table before it or joined to it by a dot."""
    *words, last = _QUOTES.sub("", q).casefold().split() or [""]
    table, _, sought = last.rpartition(".")
    found = (find or _columns_with)(sought) if sought else {}
    known = profiles(group for group, _ in found)

    def is_meant(each: Subject) -> bool:
        names = [f"{name.namespace} {name}.{each.column}" for name in each.profile.names]
        return any(all(word in name.casefold() for word in (*words, table)) for name in names)

    return sorted(
        filter(is_meant, (Subject(known[group], name) for (group, _), name in found.items())),
        key=lambda each: (len(each.column), each.profile.dataset.name, each.column),
    )


def _columns_near(sought: str) -> _Columns:
    found = _columns_with(sought[:_STEM]) | _columns_with(sought[-_STEM:])
    near = get_close_matches(sought, {folded for _, folded in found})
    return {key: name for key, name in found.items() if key[1] in near}


def _columns_with(text: str) -> _Columns:
    listed = Dataset.objects.filter(incidental=False).values_list("pk", "group")
    named = {(pk, name) for pk, name in _named_by_documents(text) if text in name.casefold()}
    declared = (
        SpecField.objects.in_force().filter(field__contains=text).values_list("dataset", "field")
    )
    found = [*declared, *sorted(named)]  # The declared have lost their letter case.
    groups = dict(listed.filter(pk__in=among({pk for pk, _ in found})))
    return {(groups[pk], name.casefold()): name for pk, name in found if pk in groups}


def _named_by_documents(text: str) -> Iterator[tuple[UUID, str]]:
    """The columns in today's schemas and derivations, of those that the database finds likely."""
    plain = max(_PLAIN.findall(text), key=len, default="")
    documents = Document.objects.alias(text=Cast("content", TextField()))
    likely = list(documents.filter(text__icontains=plain).values_list("pk", flat=True))
    schemas = (Cast(KT(f"facts__{topic}__1"), TextField()) for topic in ("schema", "stage schema"))
    holders = [
        *(Dataset.objects.values_list("pk").annotate(digest=digest) for digest in schemas),
        Version.objects.filter(is_current=True)
        .values_list("dataset")
        .annotate(digest=F("derivation")),
        Declaration.objects.values_list("target").annotate(digest=F("derivation")),
    ]
    held: dict[str, set[UUID]] = defaultdict(set)
    for holder, batch in product(holders, batches(likely, _DIGESTS_AT_ONCE)):
        for pk, digest in holder.filter(digest__in=batch):
            held[digest].add(pk)
    for batch in batches(held):
        for digest, content in Document.objects.filter(pk__in=batch).values_list("pk", "content"):
            if isinstance(content, list):
                own = [column["name"] for column in content]
            else:
                made = Derivation(content)
                own = made.columns + made.undescribed
                for source, edges in made.inputs.items():
                    pk = source.id
                    yield from ((pk, column) for column, *_ in edges)
            yield from ((pk, name) for pk in held[digest] for name in own)
