"""Bounds the work that sqlglot does. A few nested calls can keep its parser busy for years."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Exhausted(BaseException):
    """No `Exception`, so that nothing on its way takes it for a failure of its own."""


@contextmanager
def at_most(*, calls: int) -> Iterator[None]:
    """Calls are counted, not seconds, so that a busy machine records what an idle one does."""

    def count(frame: FrameType, event: str, argument: object) -> None:
        nonlocal calls
        calls -= 1
        # Python ignores what a generator raises while it is being collected.
        if calls < 0 and not frame.f_code.co_flags & inspect.CO_GENERATOR:
            raise Exhausted

    before = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(before)
