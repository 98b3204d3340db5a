"""The rules of a trace again, a row at a time, with no blocks, positions or vectors."""

from collections import defaultdict

AT_A_SOURCE = {"missing": "never_arrived", "extra": "added"}


class Reference:
    def __init__(self, baseline, now, tolerances):
        (self.old, self.old_links), (self.new, self.new_links) = baseline, now
        self.tolerances = tolerances

    def trace(self, target):
        if self.status(*target) == "same":
            return "same", {target[0]: 1}, {}
        looked_at, findings, incomplete = self._walk(target, self.tolerances)
        if not findings:
            looked_at, findings, incomplete = self._walk(target, {})
        counts = {stage: len(keys) for stage, keys in looked_at.items()}
        return "incomplete" if incomplete else "explained", counts, findings

    def status(self, stage, key):
        old, new = (sorted(run[stage].get(key, [])) for run in (self.old, self.new))
        if not old or not new:
            return "missing" if old else "extra"
        return "duplicated" if len(new) > len(old) else "same" if new == old else "changed"

    def _walk(self, target, tolerances):
        looked_at, findings, incomplete = defaultdict(set), defaultdict(set), False
        waiting = [target]
        while waiting:
            stage, key = row = waiting.pop()
            if key in looked_at[stage]:
                continue
            looked_at[stage].add(key)
            if self.status(*row) == "same" or (row != target and self._closed(row, tolerances)):
                continue
            old, new = (self._parents(links, *row) for links in (self.old_links, self.new_links))
            waiting += old | new
            if self._unknowable(row, old, new):
                incomplete = True
                continue
            for kind, (of, found) in self._judge(row, old, new):
                findings[stage, kind, of].add(found)
        return looked_at, dict(findings), incomplete

    def _closed(self, row, tolerances):
        stage, key = row
        if stage not in tolerances or self.status(*row) != "changed":
            return False
        old, new = sum(self.old[stage][key]), sum(self.new[stage][key])
        return abs(new - old) <= tolerances[stage] * abs(old)

    def _parents(self, links, stage, key):
        return {(s, parent) for s, pairs in links[stage].items() for k, parent in pairs if k == key}

    def _unknowable(self, row, old, new):
        stage, present = row[0], self.status(*row) != "missing"
        runs = [(self.old, self.old_links)] + [(self.new, self.new_links)] * present
        bare = any(
            rows[s] and not pairs for rows, links in runs for s, pairs in links[stage].items()
        )
        return bool(self.new_links[stage]) and (bare or not (new if present else old))

    def _judge(self, row, old, new):
        stage, status = row[0], self.status(*row)
        if not self.new_links[stage]:
            return [(AT_A_SOURCE.get(status, status), row)]
        unreplaced, unmatched = [], []
        for source, pairs in self.new_links[stage].items():
            feeding = {parent for _, parent in pairs}
            stranded = [p for p in old - new if p[0] == source and p[1] not in feeding]
            gained = [p for p in new - old if p[0] == source]
            same = [p for p in stranded if self.status(*p) == "same"]
            unreplaced += same if len(same) > len(gained) else []
            unmatched += [] if gained else stranded
        rules = [
            (status != "missing" and unreplaced, [("dropped", p) for p in unreplaced]),
            (any(self.status(*p) == "missing" for p in old), []),
            (status == "missing", [("dropped", row)]),
            (unmatched, [("dropped", p) for p in unmatched]),
            (any(self.status(*p) != "same" for p in old | new), []),
            (status in ("extra", "duplicated"), [(AT_A_SOURCE.get(status, status), row)]),
            (old != new, [("relinked", row)]),
            (True, [("changed", row)]),
        ]
        return next(findings for fits, findings in rules if fits)
