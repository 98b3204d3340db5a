"""Run folders from a few lines of Python."""

import csv
import io
import json
import zipfile
from pathlib import Path


def stage(name, rows, key="id", inputs=(), **fields):
    """`rows`: dicts, or {id: value}. `inputs`: {source: links}, as (out, in) pairs or None.

    A source is a stage's name, or (dataset, version) for another run's output keyed by `id`.
    """
    if isinstance(rows, dict):
        rows = [{"id": id_, "v": value} for id_, value in rows.items()]
    return {"name": name, "rows": rows, "key": key.split(), "inputs": dict(inputs), **fields}


def one_to_one(ids):
    return [(id_, id_) for id_ in ids]


def all_into(target, ids):
    return [(target, id_) for id_ in ids]


def write_folder(folder, stages, **fields):
    folder = Path(folder)
    folder.mkdir(parents=True)
    keys = {entry["name"]: entry["key"] for entry in stages}
    entries = []
    for number, entry in enumerate(stages):
        columns = list(dict.fromkeys([*entry["key"], *(c for row in entry["rows"] for c in row)]))
        cells = [[row.get(column) for column in columns] for row in entry["rows"]]
        _write_csv(folder / f"{number}.csv", columns, cells)
        inputs = []
        for index, (source, links) in enumerate(entry["inputs"].items()):
            named = isinstance(source, str)
            via = {"stage": source} if named else {"dataset": source[0], "version": source[1]}
            if links is not None:
                via["links"] = f"{number}.{index}.csv"
                header = [f"out_{c}" for c in entry["key"]]
                header += [f"in_{c}" for c in keys.get(source, ["id"])]
                _write_csv(folder / via["links"], header, [_flat(link) for link in links])
            inputs.append(via)
        entries.append({**entry, "rows": f"{number}.csv", "inputs": inputs})
    defaults = {"format": 1, "namespace": "prod", "pipeline": "p", "run": "r"}
    manifest = {**defaults, "finished_at": "2026-01-01T00:00:00Z", **fields, "stages": entries}
    (folder / "run.json").write_text(json.dumps(manifest))
    return folder


def zipped(folder, under=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.iterdir()):
            archive.write(file, under + file.name)
    return buffer.getvalue()


def summed(values, name="total", source="src", **fields):
    """The stage that adds up all of a source."""
    links = {source: all_into("all", values)}
    return stage(name, {"all": sum(values.values())}, inputs=links, value="v", **fields)


def source_and_total(values, **source_fields):
    return [stage("src", values, **source_fields), summed(values)]


def _flat(link):
    return [part for key in link for part in (key if isinstance(key, tuple) else [key])]


def _write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
