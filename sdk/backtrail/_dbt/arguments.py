"""A dbt command line, of which we read the few options that decide what is built, and where."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

ALIASES = {
    "-s": "--select",
    "-m": "--select",
    "--model": "--select",
    "--models": "--select",
    "-t": "--target",
    "--resource-types": "--resource-type",
    "--exclude-resource-types": "--exclude-resource-type",
}
MANY_VALUES = {"--select", "--exclude", "--resource-type", "--exclude-resource-type"}
ONE_VALUE = {
    "--selector",
    "--indirect-selection",
    "--state",
    "--defer-state",
    "--target",
    "--profile",
    "--profiles-dir",
    "--project-dir",
    "--vars",
    "--log-path",
    "--target-path",
}
SWITCHES = {"--no-partial-parse", "--no-version-check", "--no-send-anonymous-usage-stats"}
SELECTION = {"--select", "--exclude", "--selector", "--indirect-selection"}
# Short options may be run together, with a value attached: -fsorders is -f -s orders.
CLUSTER = re.compile(r"-(?P<switches>[dfqx]*)(?P<option>[smt])(?P<value>.*)", re.DOTALL)


class Option(NamedTuple):
    name: str
    words: tuple[str, ...]
    """Its values; or, for a word that we do not read and so leave nameless, that word."""


@dataclass(frozen=True)
class Arguments:
    command: str
    options: tuple[Option, ...]

    @classmethod
    def parse(cls, command: str, words: Sequence[str]) -> Self:
        return cls(command, tuple(_options(deque(words))))

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def value(self, name: str) -> str | None:
        """As dbt finds it: the last one given, or else its variable."""
        given = [word for option in self.options if option.name == name for word in option.words]
        variable = name.removeprefix("--").replace("-", "_").upper()
        return given[-1] if given else os.environ.get(f"DBT_{variable}") or None

    def without(self, names: Collection[str]) -> Self:
        return type(self)(self.command, tuple(o for o in self.options if o.name not in names))

    def adding(self, name: str, *values: str) -> Self:
        return type(self)(self.command, (*self.options, Option(name, values)))

    def words(self) -> list[str]:
        return [w for name, words in self.options for w in ((name, *words) if name else words)]

    def words_for_listing(self) -> list[str]:
        """`dbt ls` refuses the options that only a build takes."""
        return self.without({"", "--target-path"}).words()


def _options(words: deque[str]) -> Iterator[Option]:
    while words:
        word = words.popleft()
        if cluster := CLUSTER.fullmatch(word):
            if cluster["switches"]:
                yield Option("", (f"-{cluster['switches']}",))
            name, values = f"-{cluster['option']}", [cluster["value"]] if cluster["value"] else []
        else:
            name, *values = word.split("=", 1)
        name = ALIASES.get(name, name)
        if name not in ONE_VALUE | MANY_VALUES:
            yield Option(word, ()) if word in SWITCHES else Option("", (word,))
            continue
        if not values and words:
            values.append(words.popleft())
        while name in MANY_VALUES and words and not words[0].startswith("-"):
            values.append(words.popleft())
        yield Option(name, tuple(values))
