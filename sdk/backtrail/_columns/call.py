"""`backtrail.commit_info`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from backtrail._columns.reading import load, parse


def commit_info(document: Mapping[str, object] | str | os.PathLike[str], *, table: str = "") -> str:
    """A dplyneage document as one line of ASCII, for a DuckLake commit's `commit_extra_info`.

    `document` is its JSON, as a mapping or as text, or a path. `table` names its node `output`.
    Raises `BacktrailError` for one that could not be read back.
    """
    if isinstance(document, Mapping):
        document = json.dumps(dict(document))
    if isinstance(document, str) and document.lstrip().startswith("{"):
        found = parse(document.encode(errors="backslashreplace"))
    else:
        found = load(Path(document))
    return json.dumps(found.naming_output(table).as_json(), separators=(",", ":"))
