"""Calls a function in a child process, so that native code which aborts takes only the child.

A forked child would hang in polars. A new one is slow to start, so one is kept between calls.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from lineage_core import memory
from lineage_core.errors import BacktrailError

T = TypeVar("T")
Child = subprocess.Popen[bytes]

_READY = b"ready"
_SECONDS = 900
_ITS_OWN_DOING = (1, -signal.SIGABRT, -signal.SIGSEGV, -signal.SIGILL)


class Aborted(Exception):
    """The child crashed, or ran out of memory or time."""


_spare: list[Child] = []
_taking = threading.Lock()


def isolated(function: Callable[..., T], *arguments: object) -> T:
    if child := _take_spare():
        with suppress(Aborted):  # It may have held on to memory from an earlier call.
            return _call(child, function, arguments)
    return _call(_start(), function, arguments)


def _call(child: Child, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
    assert child.stdin
    assert child.stdout
    try:
        pickle.dump((function, arguments), child.stdin)
        child.stdin.flush()
        answer = pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        if (status := _end(child)) in _ITS_OWN_DOING:
            raise Aborted from None
        raise RuntimeError(f"The child process was stopped, with status {status}.") from None
    with _taking:
        if not _spare:
            _spare.append(child)
        else:
            _end(child)
    result, refusal = answer
    if refusal:
        kind, message, details = refusal
        error = kind.__new__(kind)
        BacktrailError.__init__(error, message, **details)
        raise error
    return cast(T, result)


def _take_spare() -> Child | None:
    with _taking:
        if _spare and _spare[0].poll() is None:
            return _spare.pop()
    _end_spare()
    return None


def _start() -> Child:
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "POLARS_MAX_THREADS": "2"},
    )
    assert child.stdout
    if child.stdout.read(len(_READY)) != _READY:  # Or a broken install would pass for a bad file.
        raise RuntimeError(f"The child process did not start, and has status {_end(child)}.")
    return child


def _end(child: Child) -> int:
    with suppress(OSError):
        child.communicate()
    return child.wait()


@atexit.register
def _end_spare() -> None:
    with _taking:
        while _spare:
            _end(_spare.pop())


def _serve() -> None:
    """Until the parent closes the pipe, or dies."""
    os.write(sys.stdout.fileno(), _READY)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        memory.confine(sys.maxsize)
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        pickle.dump(_outcome(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
        faulthandler.cancel_dump_traceback_later()


def _outcome(function: Callable[..., object], arguments: tuple[object, ...]) -> tuple[Any, Any]:
    try:
        return function(*arguments), None
    except BacktrailError as error:
        return None, (type(error), error.message, error.details)


if __name__ == "__main__":
    _serve()
