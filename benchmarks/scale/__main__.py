"""Prints the table of docs/benchmarks.md, or some parts of it."""

import argparse
from collections.abc import Iterator

from benchmarks.scale import browser, estate, events, gate, marking, pages, rows, workers
from benchmarks.scale.report import Line, print_table
from benchmarks.sites import new_site


def among_an_estate(scale: float) -> Iterator[Line]:
    estate.check()
    with new_site() as site:
        filled = estate.fill(site, scale)
        yield from marking.measure(site.serve(), filled)
        yield from pages.measure(site, filled)
        yield from browser.freezes(site, filled)


PARTS = {
    "rows": rows.lines,
    "workers": workers.lines,
    "events": events.lines,
    "gate": gate.lines,
    "estate": among_an_estate,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--scale", type=float, default=1, help="0.1 is a quick look.")
asked = parser.parse_args()
print_table(line for part in asked.only for line in PARTS[part](asked.scale))
