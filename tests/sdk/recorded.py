"""Reads a run folder back, with the server's own readers."""

import json

from graphs.analysis import frames
from graphs.analysis.derivations import Derivation
from graphs.intake.folders import Directory
from graphs.intake.manifest import read_manifest
from graphs.intake.tables import read_table
from graphs.intake.tables.spelling import Spelling


class Recorded:
    def __init__(self, folder):
        self.folder = folder
        self.manifest = json.loads((folder / "run.json").read_text())
        self.stages = {stage["name"]: stage for stage in self.manifest["stages"]}

    @property
    def own(self):
        """Without the intermediates."""
        return {name: stage for name, stage in self.stages.items() if "part_of" not in stage}

    @property
    def text(self):
        return "".join(file.read_text() for file in self.folder.iterdir())

    def rows(self, stage):
        return self.read(self.stages[stage]["rows"], self.stages[stage]["key"])

    def edge(self, stage, source):
        return next(via for via in self.stages[stage]["inputs"] if via["stage"] == source)

    def links(self, stage, source):
        """Each as `out<in`, with the parts of a key joined by slashes."""
        ours = [f"out_{column}" for column in self.stages[stage]["key"]]
        theirs = [f"in_{column}" for column in self.stages[source]["key"]]
        return sorted(
            "<".join("/".join(row[column] or "" for column in side) for side in (ours, theirs))
            for row in self.read(self.edge(stage, source)["links"], ours + theirs)
        )

    def derivation(self, stage):
        manifest = read_manifest(Directory(self.folder))
        facts = next(each.facts for each in manifest.stages if each.facts.name == stage)
        columns = self.rows(stage)[0]
        return Derivation.of(facts.column_edges, facts.derived, columns)

    def made(self, stage, column):
        """The edges into a column, by their source."""
        return {
            f"{edge.source.name.partition('.')[2]}.{edge.source_column}": str(edge.how)
            for edge in self.derivation(stage).edges
            if edge.column == column
        }

    def read(self, file, key):
        data = (self.folder / file).read_bytes()
        frame = read_table(file, data, needs=key, spelling=Spelling("text", "text")).frame
        columns = frames.columns_of(frame)
        rows = frame.select(map(frames.field, columns)).rows()
        return [dict(zip(columns, row, strict=True)) for row in rows]
