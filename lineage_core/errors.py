"""Errors that a user can act on. The API, the pages and the commands all render these."""

from collections.abc import Iterator


class BacktrailError(Exception):
    code = "invalid"
    status = 400

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def as_dict(self) -> dict[str, object]:
        return {"code": self.code, "message": self.message, **self.details}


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
        yield path, str(detail)
