"""`backtrail hash`."""

from argparse import ArgumentParser, Namespace

from backtrail._record import cells
from backtrail._record.privacy import digest, hash_key

HELP = "Print values as a hashed column holds them, to find or trace their rows"


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The secret comes from BACKTRAIL_HASH_KEY."
    parser.add_argument("values", nargs="+", metavar="VALUE")


def run(given: Namespace) -> int:
    key = hash_key()
    for value in given.values:
        print(digest(key, cells.text(value)))
    return 0
