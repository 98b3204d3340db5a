"""Text that some program might take for an instruction."""

import json
import re
import shlex

MARKER = "ran"  # The file that a shell would make, and the element that a browser would.
PRINTABLE = (
    """<x-ran a='">&amp;{{7*7}}{%x%}%s;$(touch ran)`touch ran`|[a](b)*c*<!here>@all\\');--é"""
)
STEERING = "\x1b]0;ran\x07\x1b[31m\r\nX-Ran: 1"
SCRIPT = "javascript:document.title='ran'"
LABEL = re.compile(r"=«(\w+)»")
_QUOTED = (
    repr(PRINTABLE)[1:30],  # A message quotes only the start of a bad value.
    json.dumps(PRINTABLE, ensure_ascii=False)[1:-1],
    shlex.quote(PRINTABLE)[1:-1],
    PRINTABLE.replace('"', '""'),
)


def name(label):
    """A formula, and then the rest. The label says which field it was given for."""
    return f"=«{label}»{PRINTABLE}"


def prose(label):
    """For the fields that take control characters too."""
    return name(label) + STEERING


def address(label):
    return f"https://wiki.invalid/{name(label)}"


def labels_in(texts):
    """The labels of the names that are whole, and any name that is garbled.

    One that is quoted, or cut short with an ellipsis, is neither.
    """
    whole, garbled = set(), set()
    for text in texts:
        for found in LABEL.finditer(text):
            rest = text[found.end() :]
            start, cut, _ = rest[: len(PRINTABLE)].partition("…")
            if rest.startswith(PRINTABLE):
                whole.add(found[1])
            elif not rest.startswith(_QUOTED) and not (cut and PRINTABLE.startswith(start)):
                garbled.add(found[0] + rest[: len(PRINTABLE)])
    return whole, garbled
