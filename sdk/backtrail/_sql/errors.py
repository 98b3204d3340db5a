from backtrail._errors import BacktrailError


class SqlError(BacktrailError):
    """The database refused a statement, or a query cannot be understood. The message says why."""


class OverBudget(SqlError):
    """There are more rows than the caller will pay for."""


class Unsupported(SqlError):
    """Valid SQL whose rows cannot be followed."""
