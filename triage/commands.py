"""Fills in a job's replay command. Whatever a value holds, a POSIX shell takes it as text."""

import re
import shlex
from collections.abc import Iterator, Mapping

from lineage_core.errors import BacktrailError

PLACEHOLDERS = ("namespace", "job", "run", "start", "end", "date", "pass")
_PARAMETER = "param."
_TOKEN = re.compile(r"(?<!\$)\{(?P<name>param\.[^{}\s]+|\w+)\}|\$[('\[]|\$\{\w*[^\w}]|<<|.", re.S)
# In or after these, quoting follows other rules.
_UNSAFE = ("`", "$(", "$'", "$[", "${", "<<", "\n", "\r")


class Unfillable(BacktrailError):
    """The run lacks something that the template asks for."""


def check(template: str) -> None:
    for text, quote in _parts(template):
        if quote is not None and text not in PLACEHOLDERS and not text.startswith(_PARAMETER):
            known = ", ".join(f"{{{name}}}" for name in (*PLACEHOLDERS, f"{_PARAMETER}NAME"))
            raise BacktrailError(f"{{{text}}} is not a placeholder. These are: {known}.")


def fill(template: str, values: Mapping[str, str]) -> str:
    command = ""
    for text, quote in _parts(template):
        if quote is not None and text not in values:
            raise Unfillable(f"Its command needs {{{text}}}, which this run does not give.")
        command += text if quote is None else _quoted(text, values[text], quote, after=command)
    return command


def _quoted(name: str, value: str, quote: str, *, after: str) -> str:
    if not value.isprintable():  # A terminal would act on it when it is pasted.
        raise Unfillable(f"Its {{{name}}} holds a control character, so no command is given.")
    if quote == "'" and after.rpartition("'")[2].count('"') % 2 and {*'"\\'} & {*value}:
        raise Unfillable(f"Its {{{name}}} would break out of the JSON string around it.")
    if shlex.quote(value) != value:
        return quote + shlex.quote(value) + quote
    # Straight after $NAME, it would be read as more of that name.
    return (quote or "'") * 2 + value if re.search(r"\$\w+$", after) else value


def _parts(template: str) -> Iterator[tuple[str, str | None]]:
    """Plain text with None, and each placeholder's name with the quote that it stands within."""
    quote, escaped = "", False
    for token in _TOKEN.finditer(template):
        text = token[0]
        if text in "\n\r" or (quote != "'" and text.startswith(_UNSAFE)):
            raise BacktrailError(
                f"A command may not hold {text!r}: values could not be quoted safely."
            )
        if token["name"] and escaped:
            raise BacktrailError(f"A backslash may not stand before {text}.")
        yield (token["name"], quote) if token["name"] else (text, None)
        if not escaped and text[-1] in "'\"" and quote in ("", text[-1]):
            quote = "" if quote else text[-1]
        escaped = text == "\\" and not escaped and quote != "'"
    if quote:
        raise BacktrailError(f"The command opens a {quote} and never closes it.")
