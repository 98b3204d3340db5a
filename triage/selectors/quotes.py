"""An incident's titles, notes and reasons may quote its traces, and were stored as written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import Any

from graphs.selectors.veil import HIDDEN, Veil
from graphs.selectors.within import rows_outside
from lineage_core.models import AuditEntry
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.wording import some
from triage.models import Cause, Incident, Trace
from triage.selectors.veiled import veil_traces
from triage.wording.findings import VALUE_SHOWN, finding_text, segment_text
from triage.wording.traces import summary
from triage.wording.values import key_text

_INCIDENTS_AT_ONCE = 50  # A page lists neighbours, so it takes a query or two and not one each.
_WAS_ERASED = "[hidden: quotes an erased cell]"
TELLING = 4  # A shorter cell is known only in its sentence: alone, it could be any word or count.


class IncidentVeil(Veil):
    def __init__(self, *, lifted: bool = False, limit: Limit = UNLIMITED) -> None:
        super().__init__(lifted=lifted, limit=limit)
        self._outside = defaultdict[int, set[str]](set)
        self._blocks: dict[int, dict[int, dict[str, str]]] = {}

    def text(self, incident: int | None, text: str) -> str:
        """Less the hidden cells of the traces that the incident was opened on."""
        if not (incident and text and self.hides):
            return text
        if (block := incident // _INCIDENTS_AT_ONCE) not in self._blocks:
            self._blocks[block] = self._load(block * _INCIDENTS_AT_ONCE)
        if outside := self._outside[incident]:
            # All of it: a responder could otherwise write guesses, and see which were hidden.
            return f"[hidden: may quote rows in {some(sorted(outside))}]"
        return reworded(text, self._blocks[block].get(incident, {}))

    def entry(self, entry: AuditEntry) -> AuditEntry:
        """A copy: the log itself cannot change."""
        shown = copy(entry)
        if self.hides and entry.number in self._quoting_erased:
            shown.reason = entry.reason and _WAS_ERASED
            shown.details = entry.details | dict.fromkeys(
                entry.details.keys() & {"title"}, _WAS_ERASED
            )
            return shown
        shown.reason = self.text(entry.incident, entry.reason)
        shown.details = self.titled(entry.incident, entry.details)
        return shown

    def titled(self, incident: int | None, facts: dict[str, Any]) -> dict[str, Any]:
        """Of an audit entry or a webhook's call. The rest are names, which programs rely on."""
        shown = {n: self.titled(incident, v) for n, v in facts.items() if isinstance(v, dict)}
        shown_text = {n: self.text(incident, facts[n]) for n in facts.keys() & {"title", "reason"}}
        return facts | shown | shown_text

    @cached_property
    def _quoting_erased(self) -> set[int]:
        lists = Incident.objects.exclude(quoting_erased=[]).values_list("quoting_erased", flat=True)
        return set[int]().union(*lists)

    def _load(self, first: int) -> dict[int, dict[str, str]]:
        causes = Cause.objects.filter(incident__gte=first, incident__lt=first + _INCIDENTS_AT_ONCE)
        traced = {(c.incident_id, c.trace) for c in causes.select_related("trace__run") if c.trace}
        found = defaultdict[int, dict[str, str]](dict)
        shown = veil_traces([trace for _, trace in traced], self)
        for (incident, whole), (trace, cells) in zip(traced, shown, strict=True):
            found[incident] |= rewordings(whole, trace, cells, HIDDEN)
            self._outside[incident].update(trace.outside)
        if self.limit:  # Its texts may tell of a reported version's rows, traced or not.
            reported = list(
                causes.filter(version__rows__isnull=False).values_list("incident", "version")
            )
            homes = rows_outside(self.limit, [version for _, version in reported])
            for incident, version in reported:
                self._outside[incident].update(filter(None, [homes.get(version)]))
        return found


def rewordings(whole: Trace, shown: Trace, cells: Iterable[str], instead: str) -> dict[str, str]:
    """For what a text may quote of a trace, what to say once it has lost these cells."""
    long = (cut for cell in cells for cut in (cell, cell[:VALUE_SHOWN]) if len(cut) >= TELLING)
    pairs = zip(_phrases(whole), _phrases(shown), strict=True)
    return dict.fromkeys(long, instead) | {old: new for old, new in pairs if old != new}


def reworded(text: str, phrases: Mapping[str, str]) -> str:
    quoted = sorted((phrase for phrase in phrases if phrase in text), key=len, reverse=True)
    if not quoted:
        return text
    whole_words = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, quoted))})(?![^\W_])"
    return re.sub(whole_words, lambda found: phrases[found[0]], text)


def _phrases(trace: Trace) -> Iterator[str]:
    """All that Backtrail itself writes of a trace into an incident."""
    yield summary(trace.key, trace.result)
    yield f"{key_text(trace.key)} is wrong"
    for finding in trace.result["findings"]:
        yield finding_text(finding)
        yield from (segment_text(dict([each])) for each in (finding["segment"] or {}).items())
