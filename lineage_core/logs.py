"""The log's two formats, and what is kept out of both.

A line holds names that an admin chose and ids that we made. A path may hold a sign-in link or a
row's key, and an exception's message may quote a cell, so neither is written.
"""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from lineage_core.wording import printable

_OURS = ("lineage_site", "triage", "graphs", "lineage_core")
# These tell of the machine or of our code, and never of the data.
_QUOTED = (OperationalError, InterfaceError, MemoryError, ImportError, NameError)
_PASSWORD = re.compile(r"(://[^\s/:@]*):[^\s/]*@")
_PATH = re.compile(r"(?<=while serving) .*", re.DOTALL)  # As waitress words it.

_context: ContextVar[dict[str, object]] = ContextVar("log_context")


def start() -> None:
    """For the server and the worker. Other commands log only warnings and errors."""
    for name in _OURS:
        logging.getLogger(name).setLevel(settings.LOG_LEVEL)
    logging.captureWarnings(True)
    died = logging.getLogger(__name__).critical
    sys.excepthook = lambda _, error, __: died("The process crashed", exc_info=error)
    threading.excepthook = lambda crash: died("A thread crashed", exc_info=crash.exc_value)


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add fields to every line that is logged in this block."""
    token = _context.set(fields)
    try:
        yield
    finally:
        _context.reset(token)


class Json(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return self.jsonify_log_record(_fields(record))


class Text(logging.Formatter):
    """Only a traceback takes more than one line, and those are indented."""

    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        head = "{} {} {}: {}".format(*map(fields.pop, ("time", "level", "logger", "message")))
        below = [f"    {line}" for line in fields.pop("traceback", "").splitlines()]
        pairs = [f"{name}={_quoted(str(value))}" for name, value in fields.items()]
        return "\n".join(map(printable, [" ".join([head, *pairs]), *below]))


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    at = datetime.fromtimestamp(record.created, UTC)
    fields: dict[str, Any] = {
        "time": at.isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _PASSWORD.sub(r"\1:***@", _message(record)),
        **_context.get({}),
    }
    if record.name.partition(".")[0] in _OURS:  # Libraries attach whole requests and arguments.
        fields |= {name: v for name, v in vars(record).items() if name not in RESERVED_ATTRS}
    if record.exc_info and (error := record.exc_info[1]):
        fields["traceback"] = _PASSWORD.sub(r"\1:***@", "".join(_traceback(error)).rstrip())
    return fields


def _message(record: logging.LogRecord) -> str:
    if record.name == "django.request":
        return "The request failed"
    if record.name == "celery.app.trace":  # It would quote the exception.
        return "A task failed"
    return _PATH.sub(" a request", record.getMessage())


def _traceback(error: BaseException) -> Iterator[str]:
    if logging.getLevelName(settings.LOG_LEVEL) == logging.DEBUG:
        yield from traceback.format_exception(error)
        return
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    for each in reversed(chain):
        yield "Traceback (most recent call last):\n"
        yield from traceback.format_tb(each.__traceback__)
        yield f"{type(each).__module__}.{type(each).__name__}".removeprefix("builtins.")
        yield f": {reason}\n" if (reason := _reason(each)) else "\n"


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError):
        return error.strerror or ""
    # PostgreSQL quotes statements and values from its second line on.
    return str(error).partition("\n")[0] if isinstance(error, _QUOTED) else ""


def _quoted(text: str) -> str:
    return text if re.fullmatch(r'[^\s"=]+', text) else json.dumps(text, ensure_ascii=False)
