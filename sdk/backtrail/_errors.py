from collections.abc import Iterator
from contextlib import contextmanager


class BacktrailError(Exception):
    """A setting, an argument or the server's reply is wrong, and asking again will not help."""


class Refused(BacktrailError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unreachable(Exception):
    """The server gave no answer, and may give one later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise BacktrailError(
            f"This needs {error.name}. Install Backtrail with its extra `duckdb` or `postgres`."
        ) from None
