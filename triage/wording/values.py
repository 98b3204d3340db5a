"""Keys and numbers in words."""

from collections.abc import Sequence


def key_text(key: Sequence[str]) -> str:
    return " / ".join(part or "(empty)" for part in key)


def number_text(number: float) -> str:
    """Twelve significant digits show any difference that a diff does not forgive."""
    return f"{number + 0:,.12g}" if not 1e12 <= abs(number) < 1e18 else f"{number:,.0f}"


def change_text(value: float | None, baseline: float | None) -> str:
    """Such as "-5.0%"; empty where there is no change in a number to speak of."""
    if value is None or baseline is None or value == baseline:
        return ""
    sign = "+" if value > baseline else "\N{MINUS SIGN}"
    if not baseline:
        return f"{sign}{number_text(abs(value))}"
    percent = abs((value - baseline) / baseline) * 100
    if percent >= 1e9:
        return f"{sign}{percent:.2g}%"
    return f"{sign}{percent:,.1f}%" if percent >= 0.05 else f"{sign}<0.1%"


def rough_text(number: float) -> str:
    """For an estimate, whose later digits mean nothing."""
    return number_text(float(f"{number:.4g}" if abs(number) >= 1_000 else f"{number:.3g}"))


def percent_text(fraction: float) -> str:
    return f"{fraction:,.0%}" if abs(fraction) >= 0.095 or not fraction else f"{fraction:.1%}"
