"""The SDK's commands. The server's `backtrail` hands them here, and alone this is `backtrail`."""

import io
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib.metadata import version

from backtrail._capture import command as capture
from backtrail._columns import command as check
from backtrail._dbt import command as dbt
from backtrail._errors import BacktrailError
from backtrail._gate import command as gate
from backtrail._record import hash_command
from backtrail._send import command as send

COMMANDS = {
    "gate": gate,
    "check": check,
    "dbt": dbt,
    "capture": capture,
    "send": send,
    "hash": hash_command,
}
SUMMARY = "\n".join(f"  {name:<8} {command.HELP}" for name, command in COMMANDS.items())
USAGE = f"usage: backtrail COMMAND [--help]\n\n{SUMMARY}"
FAILED, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("--help", "-h", "--version"):
        print(version("backtrail-sdk") if name == "--version" else USAGE)
        return 0
    if name not in COMMANDS:
        print(f"{USAGE}\n\nError: {name!r} is not one of the SDK's commands.", file=sys.stderr)
        return FAILED
    command = COMMANDS[name]
    # An abbreviation that worked today would break when a flag is added.
    parser = ArgumentParser(f"backtrail {name}", description=f"{command.HELP}.", allow_abbrev=False)
    command.configure(parser)
    # With a flag between its two paths, argparse would take the first for the only one.
    parse = parser.parse_intermixed_args if command is check else parser.parse_args
    try:
        status: int = command.run(parse(rest))
    except BacktrailError as error:
        print(f"Error: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    return status
