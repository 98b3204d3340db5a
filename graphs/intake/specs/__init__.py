"""Reads mappings, contracts and metrics from YAML or CSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from rest_framework.exceptions import ValidationError

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.specs import sheet, yaml_file
from graphs.intake.specs.drafts import Draft
from graphs.intake.specs.fields import FIELDS
from graphs.intake.text import decode
from graphs.models import Spec
from graphs.services.declaring import Receipt
from graphs.services.specs import specs_load
from lineage_core import limits
from lineage_core.errors import field_errors

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_YAML = re.compile(rf"""(?mi)^[ {{]*["']?({"|".join(yaml_file.SECTIONS)})["']? *:\s*[-\[#&*]""")


def load_files(files: Iterable[tuple[str, bytes]], *, actor: str) -> Receipt:
    """All of them or none."""
    found = dict[tuple[UUID, str], tuple[Spec, str]]()
    names, ignored = [], []
    for file, data in files:
        drafts, unread = _read(file, data)
        names.append(file)
        ignored += unread
        for spec, line in _checked(file, drafts):
            first, place = found.setdefault(
                (spec.key, spec.version), (spec, f"{file}, line {line}")
            )
            if first.content != spec.content:
                problem = f"the {spec.sort} {str(spec)[:200]!r} is given otherwise in {place}."
                raise BadFile(file, problem, line=line)
    specs = [spec for spec, _ in found.values()]
    return specs_load(specs=specs, origin=", ".join(names), ignored_columns=ignored, actor=actor)


def _read(file: str, data: bytes) -> tuple[list[Draft], list[str]]:
    if len(data) > limits.DECLARED_FILE_BYTES:
        raise over_limit(file, limits.DECLARED_FILE_BYTES // limits.MB, "MB")
    if data.startswith(_WORKBOOKS):
        raise BadFile(file, "it is an Excel workbook or a zip. Save it as CSV.")
    text, ending = decode(file, data), file.lower().rpartition(".")[2]
    if ending in ("yaml", "yml", "json") or (ending not in ("csv", "tsv") and _YAML.search(text)):
        drafts, unread = list(yaml_file.parse(file, text)), list[str]()
    else:
        drafts, unread = sheet.parse(file, text)
    if len(drafts) > limits.DECLARED_PER_FILE:
        raise over_limit(file, limits.DECLARED_PER_FILE, "entries")
    return drafts, unread


def _checked(file: str, drafts: Sequence[Draft]) -> Iterator[tuple[Spec, int]]:
    shapes, room = {sort: shape() for sort, shape in FIELDS.items()}, limits.DECLARED_PER_FILE
    for draft in drafts:
        try:
            spec = Spec.of(draft.sort, shapes[draft.sort].run_validation(draft.content or {}))
        except ValidationError as error:
            path, problem = next(field_errors(error.detail))
            said = f"{path}: {problem}" if path else problem
            raise BadFile(file, said, line=draft.line_of(path)) from None
        room -= max(len(list(spec.terms.flows())) + len(spec.content.get("fields", ())), 1)
        if room < 0:
            raise over_limit(file, limits.DECLARED_PER_FILE, "mappings and fields")
        yield spec, draft.line
