import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot.errors import OptimizeError, ParseError

from backtrail._errors import BacktrailError


class SqlError(BacktrailError):
    """The database refused a statement, or a query cannot be understood. The message says why."""


class OverBudget(SqlError):
    """There are more rows than the caller will pay for."""


class Unsupported(SqlError):
    """Valid SQL whose rows cannot be followed."""


@contextmanager
def understanding() -> Iterator[None]:
    """Around work on a syntax tree, where a shape that nobody foresaw must not stop a pipeline."""
    try:
        yield
    except SqlError:
        raise
    except ParseError as error:
        place = error.errors[0] if error.errors else {}
        raise Unsupported(f"sqlglot cannot parse line {place.get('line', 1)}") from error
    except OptimizeError as error:
        raise Unsupported(f"sqlglot cannot follow its names: {error}") from error
    except RecursionError as error:
        raise Unsupported("it is nested too deeply") from error
    except Exception as error:
        logging.getLogger("backtrail").debug("Could not follow a query", exc_info=True)
        raise Unsupported(f"it could not be followed ({type(error).__name__})") from error
