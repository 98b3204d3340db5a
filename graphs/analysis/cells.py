"""The one canonical text of a cell. Fingerprints hash it, so it must never change."""

import json
from collections.abc import Callable, Sequence
from decimal import Decimal

import polars as pl

_WORDS = {
    **dict.fromkeys(["true", "True", "TRUE"], "true"),
    **dict.fromkeys(["false", "False", "FALSE"], "false"),
    **dict.fromkeys(["nan", "NaN"], "NaN"),
    **dict.fromkeys(["inf", "Infinity"], "inf"),
    **dict.fromkeys(["-inf", "-Infinity"], "-inf"),
}
_WHOLE = r"(?:0|[1-9][0-9]*)"
_DECIMAL = rf"-?(?:{_WHOLE}(?:\.[0-9]+)?|\.[0-9]+)"
# With neither a point nor a sign, as in 12e45, it is as likely an id as a number.
_EXPONENT = rf"-?{_WHOLE}(?:\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{{1,3}}"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_MOMENT = (
    rf"({_DATE})[Tt ]([0-9]{{1,2}}:[0-9]{{2}})(:[0-9]{{2}})?(?:[.,]([0-9]+))?"
    r" ?([Zz]|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_INSTANT = rf"^{_DATE}T[0-9]{{2}}:[0-9]{{2}}:[0-5][0-9](?:\.[0-9]*[1-9])?Z$"  # A canonical one.
# Whatever one of the rules below might change. Most cells of most columns match none of it.
NEEDS_WORK = "|".join(
    [
        r"^$|^\s|\s$|[^ -~]",
        r"^-?\.|^-0$|^-?[0-9]+\.[0-9]*0$|^-?[0-9.]+[eE][+-]?[0-9]+$",
        rf"^{_DATE}[Tt ]",
        rf"^(?:{'|'.join(word for word in _WORDS if word != _WORDS[word])})$",
    ]
)


def canonical(cells: pl.Series) -> pl.Series:
    return rewrite(cells, NEEDS_WORK, lambda odd: rewrite(odd, _INSTANT, _canonical, but=True))


def canonical_key(parts: Sequence[str | None]) -> list[str]:
    """A key as someone typed it, as the record spells it."""
    return canonical(pl.Series(list(parts), dtype=pl.String)).fill_null("").to_list()


def nested_text(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)


def rewrite(
    cells: pl.Series, pattern: str, rule: Callable[[pl.Series], pl.Series], *, but: bool = False
) -> pl.Series:
    """Apply a rule to the cells that match, or to all `but` those, and spare the rest its cost."""
    matching = (cells.str.contains(pattern) != but).arg_true()
    if matching.is_empty():
        return cells
    return cells.clone().scatter(matching, rule(cells.gather(matching)))


def _canonical(cells: pl.Series) -> pl.Series:
    cells = rewrite(cells, r"[^ -~]", _unicode)
    typed = "|".join([_DECIMAL, _EXPONENT, _MOMENT, _DATE, *_WORDS, ""])
    cells = rewrite(cells, rf"^\s+(?:{typed})\s*$|^(?:{typed})\s+$", lambda c: c.str.strip_chars())
    cells = rewrite(cells, rf"^{_EXPONENT}$", _without_exponent)
    cells = rewrite(cells, rf"^{_DECIMAL}$", _shortest_decimal)
    cells = rewrite(cells, rf"^{_MOMENT}$", _moment)
    return cells.replace({**_WORDS, "": None})


def _unicode(cells: pl.Series) -> pl.Series:
    """NUL separates the parts of a key, and PostgreSQL holds none in text: show it instead."""
    cells = cells.str.replace_all("\r\n?", "\n").str.replace_all("\0", "\N{SYMBOL FOR NULL}")
    return cells.str.normalize("NFC")


def _without_exponent(cells: pl.Series) -> pl.Series:
    return pl.Series([format(Decimal(cell), "f") for cell in cells])


def _shortest_decimal(cells: pl.Series) -> pl.Series:
    cells = rewrite(cells, r"\.", lambda c: c.str.strip_chars_end("0").str.strip_suffix("."))
    cells = rewrite(cells, r"^-?(?:\.|$)", lambda c: c.str.replace(r"^-?", "${0}0"))
    return cells.replace("-0", "0")


def _moment(cells: pl.Series) -> pl.Series:
    """An instant goes to UTC. A time with no offset keeps none, and at midnight is its date."""
    day, minute, second, fraction, offset = (pl.col(str(group)) for group in range(1, 6))
    zone = offset.fill_null("Z").str.replace("^(?:[Zz]|UTC)$", "+00:00")
    spelled = pl.concat_str(day, pl.lit("T"), minute, second.fill_null(":00"), zone)
    text = pl.concat_str(
        spelled.str.to_datetime("%Y-%m-%dT%H:%M:%S%#z", strict=False).dt.to_string("%FT%T"),
        ("." + fraction).str.strip_chars_end("0").str.strip_suffix(".").fill_null(""),
    )
    text = pl.when(offset.is_null()).then(text.str.strip_suffix("T00:00:00")).otherwise(text + "Z")
    parts = cells.str.extract_groups(_MOMENT).struct.unnest()
    return parts.select(text.fill_null(cells)).to_series()
