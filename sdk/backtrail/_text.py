"""Other people's text, made fit for a terminal or a log."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager


def plain(text: str, limit: int = 500) -> str:
    """One line, in which control codes and changes of direction are shown and not obeyed."""
    line = " ".join(text.split())
    if len(line) > limit:
        line = line[:limit] + "..."
    return "".join(ascii(c)[1:-1] if unicodedata.category(c)[0] == "C" else c for c in line)


@contextmanager
def narrating() -> Iterator[None]:
    """For commands: what the SDK logs goes to standard error."""
    logger, handler = logging.getLogger("backtrail"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
