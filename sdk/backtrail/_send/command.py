"""`backtrail send`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from backtrail._errors import BacktrailError
from backtrail._send.batches import send_batches
from backtrail._send.outbox import Outbox
from backtrail._send.sender import send
from backtrail._server import Server
from backtrail._text import narrating

HELP = "Send the runs and links that wait in the outbox, and any run folders given"


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: the server has them all. 1: some are kept or refused. 2: an error."
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a folder or its zip")
    add_wait(parser, 600)


def add_wait(parser: ArgumentParser, default: float) -> None:
    parser.add_argument(
        "--wait",
        type=float,
        default=default,
        metavar="SECONDS",
        help="how long to wait for the server to import what it has taken (default: %(default)g)",
    )


def run(given: Namespace) -> int:
    server = Server.find()
    try:
        outbox = Outbox.of(server)
        for path in given.paths:
            outbox.add(path)
    except OSError as error:
        raise BacktrailError(f"Cannot use the outbox (BACKTRAIL_OUTBOX): {error}") from None
    with narrating():
        outcomes = Counter(send(server, outbox, given.wait).values())
        outcomes.update(send_batches(server, outbox).values())
    print(", ".join(f"{count} {what}" for what, count in outcomes.items()) or "Nothing to send.")
    return 1 if outcomes["kept"] or outcomes["refused"] else 0
