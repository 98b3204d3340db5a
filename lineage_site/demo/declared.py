"""What the company has written down about its estate."""

from pathlib import Path

from graphs.intake.specs import load_files


def declare_estate(*, actor: str) -> None:
    path = Path(__file__).with_suffix(".yaml")
    load_files([(path.name, path.read_bytes())], actor=actor)
