"""Guesses how a stage computes a number, so that its own fault stands apart from its inputs'."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from graphs.analysis.history.sheets import Sheet
from graphs.analysis.ids import Numbers

_KEPT = 2  # A fault may upset the ranking, and runs must keep some formula in common.
_TERMS = 8
_SAMPLE = 2_000


class Term(NamedTuple):
    name: str
    column: str
    logs: Numbers
    """For each key of the stage."""


Formula = tuple[tuple[int, Term], ...]
"""A product: each term with its power."""


def formulas(sheet: Sheet) -> Iterator[tuple[str, str, Numbers]]:
    """A column, a formula's name, and for each key the log of the column over the formula."""
    terms, sample = list(_terms(sheet)), slice(None, None, len(sheet.copies) // _SAMPLE + 1)
    for column in sheet.numbers if terms else ():
        own = logs_of(sheet.totals(column))
        likely = sorted(terms, key=lambda term: term.column != column)[:_TERMS]
        guesses: list[Formula] = [((1, term),) for term in likely]
        guesses += (((1, a), (1, b)) for a, b in combinations(likely, 2))
        guesses += (((1, a), (-1, b)) for a, b in permutations(likely, 2))
        guesses.sort(key=lambda guess: _variety(_over(own, guess, sample)))
        for guess in guesses[:_KEPT]:
            name = "".join(f"{'*' if power > 0 else '/'}{term.name}" for power, term in guess)
            yield column, name, _over(own, guess, slice(None))


def logs_of(numbers: Numbers) -> Numbers:
    """Of their sizes. NaN for zero."""
    sizes = np.abs(numbers)
    logs: Numbers = np.log(sizes, out=np.full(len(sizes), np.nan), where=sizes > 0)
    return logs


def _terms(sheet: Sheet) -> Iterator[Term]:
    keys = len(sheet.copies)
    for feed in sheet.inputs:
        source = feed.source
        parents = np.bincount(feed.children, source.copies[feed.parents], keys).astype(float)
        if len(feed.children) > 1.5 * keys:
            yield Term(f"count({source.stage.name})", "", logs_of(parents))
        for column in source.numbers:
            sums = np.bincount(feed.children, source.totals(column)[feed.parents], keys)
            yield Term(f"sum({source.stage.name}.{column})", column, logs_of(sums.astype(float)))


def _over(own: Numbers, formula: Formula, which: slice) -> Numbers:
    left: Numbers = own[which] - sum(power * term.logs[which] for power, term in formula)
    return left


def _variety(logs: Numbers) -> int:
    """The right formula leaves one ratio, and a fault another. A wrong one leaves many."""
    unknown = np.isnan(logs)
    return len(np.unique(logs[~unknown].round(2))) + int(unknown.sum())
