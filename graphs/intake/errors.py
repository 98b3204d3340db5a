from lineage_core.errors import BacktrailError, TooLarge


class BadFile(BacktrailError):
    """Says where: the file and, when known, the line or row and the column."""

    code = "bad_file"

    def __init__(self, file: str, problem: str, **place: object) -> None:
        where = ", ".join([file, *(f"{name} {_short(at)}" for name, at in place.items())])
        super().__init__(f"{where}: {problem}", file=file, **place)


def over_limit(file: str, limit: int, unit: str) -> TooLarge:
    return TooLarge(f"{file}: over the limit of {limit:,} {unit}.", file=file)


def _short(value: object) -> str:
    return repr(value[:80]) if isinstance(value, str) else str(value)
