"""Each code block is run by a test, or is listed here with the reason why it is not."""

import ast
import re
import shlex
import shutil
import subprocess
import tomllib
from argparse import ArgumentParser
from functools import cache

import pytest
import yaml
from django.core.management import get_commands, load_command_class

from backtrail import _cli as sdk
from tests.docs import test_snippets  # noqa: F401  # Its tests claim their blocks as it loads.
from tests.docs.manual import CLAIMED, PAGES, block, blocks_of, inline
from tests.support.servers import ROOT, Unavailable

pytestmark = pytest.mark.analysis

NOT_RUN = {
    ("README.md", "make demo"): "make install-check runs the demo, and CI is make test",
    ("connecting/gate.md", "backtrail dbt build"): "needs dbt; make tools-check tries the wrapper",
    ("connecting/gate.md", "GateSensor("): "needs Airflow; make tools-check tries the sensor",
    ("connecting/openlineage.md", "dbt-ol"): "needs dbt; make test-dbt runs dbt-ol to a file",
    ("connecting/openlineage.md", "spark."): "needs Spark",
    ("operations/backups.md", "createdb"): "needs PostgreSQL; tests/backups makes such a move",
    ("operations/backups.md", "pg_dump"): "needs PostgreSQL",
    ("operations/monitoring.md", "scrape_configs"): "needs Prometheus",
    ("operations/monitoring.md", "- alert:"): "needs Prometheus; test_metrics checks the names",
}
WALKED = [("connecting/dbt.md", "--run good"), ("connecting/dbt.md", "--run broken")]
"""tests/walks/test_dbt.py runs these, where dbt is installed."""

NOT_CHECKED = {"curl", "dbt", "dbt-ol", "export", "python", "sqlite3", "./publish.sh"}
BLOCKS = [each for page in PAGES for each in blocks_of(page)]


def test_each_block_is_run_or_has_a_reason():
    run = {block(*named) for named in [*CLAIMED, *WALKED]}
    excused = {block(*named) for named in NOT_RUN}
    assert run & excused == set()
    code = [each for each in BLOCKS if each.language != "text"]
    assert [each for each in code if each not in run | excused] == [], "Give each a test: `runs`."


def commands_in(script):
    """The words of each. Those of a command substitution stay one word."""
    lexer = shlex.shlex(re.sub(r"(?m)\s+# .*", "", script).replace("\\\n", ""), None, True, "&|;\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " ", True, ""
    words = []
    for word in [*lexer, "\n"]:
        if word.strip("&|;\n"):
            words += [word] if words or not re.match(r"\w+=", word) else []
        elif words:
            yield words
            words = []


def flags_in(words):
    return {found[1] for word in words if (found := re.match(r"\[?(--?[a-z][\w-]*)", word, re.I))}


@cache
def flags_of(command):
    parsers = []
    if command in sdk.COMMANDS:
        parsers.append(ArgumentParser())
        sdk.COMMANDS[command].configure(parsers[0])
    if command in get_commands():
        found = load_command_class(get_commands()[command], command)
        parsers.append(found.create_parser("backtrail", command))
    assert parsers, f"backtrail has no command {command}"
    return {flag for parser in parsers for flag in parser._option_string_actions}


def check_backtrail(command, *words):
    if command == "dbt":  # What follows dbt's own command is dbt's.
        words = re.split(r"\b(?:build|run|seed|snapshot)\b", " ".join(words))[0].split()
    assert flags_in(words) <= flags_of(command), (command, words)


def check_make(*words):
    targets = set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()))
    assert {word for word in words if "=" not in word} <= targets


def check_pip(verb, *wanted):
    assert verb == "install"
    for local in (word for word in wanted if word.startswith(".")):
        folder, _, extras = local.rstrip("]").partition("[")
        project = tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        assert set(filter(None, extras.split(","))) <= set(project["optional-dependencies"])


CHECKS = {"backtrail": check_backtrail, "make": check_make, "pip": check_pip}


def check_by_its_help(program, words):
    assert program in ("createdb", "pg_dump"), f"How is {program} to be checked?"
    if not shutil.which(program):
        raise Unavailable("No PostgreSQL: apt install postgresql, or brew install postgresql")
    told = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    flags = {flag if flag.startswith("--") else flag[:2] for flag in flags_in(words)}
    assert flags <= flags_in(told.split())


@pytest.mark.parametrize("script", [each for each in BLOCKS if each.language == "sh"], ids=repr)
def test_a_shell_block_has_real_commands_and_flags(script):
    for program, *words in commands_in(script.text):
        if program in CHECKS:
            CHECKS[program](*words)
        elif program not in NOT_CHECKED:
            check_by_its_help(program, words)


def test_so_has_the_prose():
    spans = [token.content.split() for page in PAGES for token in inline(page, "code_inline")]
    commands = [words for words in spans if words[1:] and words[0] in CHECKS]
    assert len(commands) > 50
    for program, *words in commands:
        CHECKS[program](*(word.strip('"') for word in words))


def test_the_variables_that_are_named_are_read():
    folders = ("lineage_site", "sdk/backtrail", "tests/support")
    files = [ROOT / "tests/settings.py", *(f for at in folders for f in (ROOT / at).rglob("*.py"))]
    read, named = (
        {name for path in paths for name in re.findall(r"BACKTRAIL_[A-Z_]+", path.read_text())}
        for paths in ([*files, *(ROOT / "tests/sdk/sql").glob("*.py")], PAGES.values())
    )
    assert named - read == set()


def test_the_sensor_takes_the_arguments_shown():
    shown = ast.parse(block("connecting/gate.md", "GateSensor(").text)
    given = {node.arg for node in ast.walk(shown) if isinstance(node, ast.keyword)}
    source = ast.parse((ROOT / "sdk/backtrail/airflow.py").read_text())
    [made] = (node for node in ast.walk(source) if getattr(node, "name", "") == "__init__")
    assert given - {argument.arg for argument in made.args.kwonlyargs} == {"task_id"}


def test_the_alerts_name_the_job_that_is_scraped():
    scraping, alerting = (
        yaml.safe_load(block("operations/monitoring.md", words).text)
        for words in ("scrape_configs", "- alert:")
    )
    [scraped], [group] = scraping["scrape_configs"], alerting["groups"]
    jobs = re.findall(r'job="(\w+)"', " ".join(rule["expr"] for rule in group["rules"]))
    assert set(jobs) == {scraped["job_name"]}
