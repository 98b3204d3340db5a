"""Errors that a user can act on. The API, the pages and the commands all render these."""

from collections.abc import Iterator


class BacktrailError(Exception):
    code = "invalid"
    status = 400
    retry_after: int | None = None
    """Seconds, where the same request may succeed later."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def as_dict(self) -> dict[str, object]:
        return {"code": self.code, "message": self.message, **self.details}

    @property
    def headers(self) -> dict[str, str]:
        return {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}


class Forbidden(BacktrailError):
    code = "forbidden"
    status = 403


class NotFound(BacktrailError):
    code = "not_found"
    status = 404


class Conflict(BacktrailError):
    code = "conflict"
    status = 409


class TooLarge(BacktrailError):
    code = "too_large"
    status = 413


class Crashed(BacktrailError):
    code = "crashed"
    status = 500

    def __init__(self) -> None:
        super().__init__("Backtrail failed on an error of its own. Its log has the details.")


class Outage(BacktrailError):
    """Something that Backtrail stands on has failed. The request is not at fault."""

    code = "unavailable"
    status = 503
    retry_after = 5


class DiskFull(Outage):
    code = "disk_full"
    status = 507
    retry_after = 30


def field_errors(detail: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Flatten a serializer's nested errors into pairs such as ("stages[2].key", message)."""
    if isinstance(detail, list):
        for index, item in enumerate(detail):
            yield from field_errors(item, path if isinstance(item, str) else f"{path}[{index}]")
    elif isinstance(detail, dict):
        for name, item in detail.items():
            step = f"[{name}]" if isinstance(name, int) else f".{name}"
            within = path if name == "non_field_errors" else (path + step).lstrip(".")
            yield from field_errors(item, within)
    else:
        yield path, str(detail).encode(errors="backslashreplace").decode()  # It may quote anything.
