"""`backtrail dbt`: dbt's hooks are SQL and cannot ask the gate, so the selection is narrowed."""

import os
import subprocess
from argparse import REMAINDER, ArgumentParser, Namespace
from dataclasses import replace

from backtrail._dbt import names, profiles, project, report, selection
from backtrail._dbt.arguments import Arguments
from backtrail._errors import BacktrailError
from backtrail._gate import flags
from backtrail._gate.answers import Answer, Name
from backtrail._gate.asking import ask
from backtrail._gate.options import Options
from backtrail._server import Server
from backtrail._text import plain

HELP = "Run dbt without the paused models and their descendants"


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Exits as dbt does; with 0 if all was left out; with 2 if it cannot ask."
    flags.add_to(parser)
    parser.add_argument(
        "--namespace", help="the datasets' namespace (default: the one that dbt-ol would use)"
    )
    parser.add_argument("--openlineage", action="store_true", help="run dbt-ol in place of dbt")
    parser.add_argument("command", choices=selection.WRITES, help="dbt's command")
    parser.add_argument("words", nargs=REMAINDER, metavar="...", help="dbt's options")


def run(given: Namespace) -> int:
    options = flags.options(given)
    program = project.program("dbt-ol" if given.openlineage else "dbt")
    arguments = Arguments.parse(given.command, given.words)
    try:
        allowed = _allowed(arguments, options, given.namespace)
    except BacktrailError as error:
        if not options.log_only:
            raise
        report.say(f"WARNING: the gate does not work, and only log-only mode lets dbt run. {error}")
        allowed = arguments
    if allowed is None:
        report.say("Nothing is left to build.")
        return 0
    words = given.words if allowed is arguments else allowed.words()
    return _become([program, given.command, *words])


def _allowed(arguments: Arguments, options: Options, namespace: str | None) -> Arguments | None:
    Server.find()  # Fails before dbt spends a minute parsing.
    loaded = project.load(arguments)
    written = selection.written(loaded, arguments.command)
    if not written:
        return arguments
    if namespace is None:
        namespace = names.namespace(profiles.target(arguments, names.FIELDS))
    answers = _ask(loaded, written, namespace, options)
    every = [answer for group in answers.values() for answer in group]
    report.warnings(answers, written)
    if not any(answer or answer.open is not None for answer in every):
        raise BacktrailError("The gate gave no answer, so dbt was not run.")
    report.let_through({key: answers[key] for key in sorted(written)})

    shut = {
        key: answer
        for key, group in answers.items()
        for answer in group
        if not answer or answer.open is False
    }
    blocked = selection.with_descendants(loaded, shut)
    causes = {key: cause for key, cause in blocked.items() if key in written}
    if not causes:
        return arguments
    report.left_out(causes, shut, log_only=options.log_only)
    if options.log_only:
        return arguments
    narrowed = selection.narrowed(arguments, loaded, blocked)
    if narrowed is not None:
        _confirm(narrowed, written - causes.keys())
    return narrowed


def _ask(
    loaded: project.Project, written: set[str], namespace: str, options: Options
) -> dict[str, list[Answer]]:
    # An override is audited for each dataset, so it names only those that will be written.
    keys = written if options.override else selection.with_ancestors(loaded, written)
    named = {
        key: [Name(namespace, dataset) for dataset in names.datasets(loaded.nodes[key])]
        for key in sorted(keys)
    }
    distinct = sorted({name for group in named.values() for name in group})
    read_only = frozenset(distinct) - {name for key in written for name in named[key]}
    options = replace(options, read_only=read_only)
    answers = dict(zip(distinct, ask(distinct, options), strict=True))
    return {key: [answers[name] for name in group] for key, group in named.items()}


def _confirm(arguments: Arguments, expected: set[str]) -> None:
    """Selection is dbt's to interpret, and varies with its version, so dbt has the last word."""
    found = selection.written(project.load(arguments), arguments.command)
    if found != expected:
        raise BacktrailError(
            f"dbt reads the narrowed selection wrongly for {plain(min(found ^ expected))}, so it "
            "was not run. Leave the paused models out with your own --select and --exclude."
        )


def _become(command: list[str]) -> int:
    """Where it can, dbt replaces this process, so that an orchestrator's signals reach it."""
    try:
        if os.name == "posix":
            os.execv(command[0], command)
        return subprocess.call(command)
    except OSError as error:
        raise BacktrailError(f"Cannot run {command[0]}: {error}") from None
