"""dplyneage's documents from a few lines of Python."""

import json

ADSL = (
    "dm.USUBJID adsl.USUBJID",
    "dm.ARM adsl.TRT01P",
    "ex.EXSTDTC adsl.SAFFL transformation is.na(TRTSDT)",
)


def document(*edges, **nodes):
    """An edge is "a.x b.y", then perhaps its kind and expression. `nodes` adds to or sets keys."""
    found, listed = {}, []
    for edge in edges:
        source, target, *how = edge.split(maxsplit=3)
        told = dict(zip(("transformation", "expression"), how or ["identity"], strict=False))
        for side, end in (("source", source), ("target", target)):
            told[side], _, told[f"{side}_column"] = end.rpartition(".")
            node = found.setdefault(told[side], {"type": side, "columns": []})
            node["type"] = side if node["type"] == side else "transform"
            node["columns"] = list(dict.fromkeys([*node["columns"], told[f"{side}_column"]]))
        listed.append(told)
    ids = dict.fromkeys([*found, *nodes])
    every = [{"id": id_, **found.get(id_, {}), **nodes.get(id_, {})} for id_ in ids]
    return {"format_version": 1, "nodes": every, "edges": listed}


def adsl(actual_arm="ACTARM"):
    return document(*ADSL, f"dm.{actual_arm} adsl.TRT01A")


def saved(path, content, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, ensure_ascii=False), encoding)
    return str(path)
