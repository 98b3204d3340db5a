"""A check's report, for a terminal, a pull request or a program."""

import json
import re
from collections.abc import Callable
from typing import Any

from backtrail._columns.check import Report
from backtrail._text import plain


def as_text(report: Report) -> str:
    lines = [plain(report["summary"])]
    for change in report["changes"]:
        how = f"  ({' => '.join(hows)})" if (hows := _hows(change)) else ""
        flag = "  [breaking]" if change["breaking"] else ""
        lines.append(f"  {change['change']:<7}  {plain(change['subject'])}{how}{flag}")
    return "\n".join(lines + [f"{label}: {plain(text)}" for label, text in _remarks(report)])


def as_markdown(report: Report) -> str:
    lines = [f"**{plain(report['summary'])}**"]
    if report["changes"]:
        lines += ["", "| Severity | Change | Edge or column | Detail |", "|---|---|---|---|"]
    for change in report["changes"]:
        cells = [
            "**breaking**" if change["breaking"] else "non-breaking",
            change["change"],
            _code(change["subject"]),
            " to ".join(map(_code, _hows(change))),
        ]
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    if remarks := _remarks(report):
        lines += ["", *(f"- {label}: {_code(text)}" for label, text in remarks)]
    return "\n".join(lines)


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "json": lambda report: json.dumps(report, indent=2),
}


def _hows(change: dict[str, Any]) -> list[str]:
    """Before and after, of an edge that has both."""
    hows = (change["before"], change["after"]) if change["change"] == "changed" else ()
    return [plain(": ".join(filter(None, how.values()))) or "not stated" for how in hows]


def _remarks(report: Report) -> list[tuple[str, str]]:
    labels = {"unchecked": "Not compared", "notes": "Note"}
    return [(label, text) for key, label in labels.items() for text in report[key]]


def _code(text: str) -> str:
    """Within a code span, a name can make no link, tag or mention."""
    text = plain(text).replace("\\|", "\\ |")  # Or its backslash would undo the escape of the bar.
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
