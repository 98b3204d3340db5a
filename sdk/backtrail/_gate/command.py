"""`backtrail gate`."""

import sys
from argparse import ArgumentParser, Namespace

from backtrail._gate import flags
from backtrail._gate.answers import Name, verdict
from backtrail._gate.asking import ask

HELP = "Ask whether a dataset may be published"
PUBLISH, PAUSED, NO_ANSWER = 0, 1, 2


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: publish. 1: paused. 2: no answer, no server set, or another error."
    parser.add_argument("namespace", metavar="NAMESPACE")
    parser.add_argument("dataset", metavar="DATASET")
    flags.add_to(parser)


def run(given: Namespace) -> int:
    [answer] = ask([Name(given.namespace, given.dataset)], flags.options(given))
    print(verdict(answer), file=sys.stderr if answer.open is None else sys.stdout, flush=True)
    for warning in answer._warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if answer:
        return PUBLISH
    return NO_ANSWER if answer.open is None else PAUSED
