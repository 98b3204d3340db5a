"""`backtrail check`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from urllib.parse import urlencode

from backtrail._columns.check import Report, check
from backtrail._columns.document import UNNAMED, Document
from backtrail._columns.formats import FORMATS
from backtrail._columns.reading import load
from backtrail._errors import BacktrailError, Unreachable
from backtrail._server import Server

HELP = "Ask whether a change to column lineage would break a reader"
_STATUS = {"safe": 0, "breaking": 1, "unknown": 2}
_TIMEOUT = 120


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: safe. 1: breaking. 2: unreadable, or not everything was compared."
    add = parser.add_argument
    add("old", metavar="OLD", type=Path, nargs="?", help="left out: what the server has now")
    add("new", metavar="NEW", type=Path, help="a dplyneage document, or a folder of them")
    add("--format", choices=FORMATS, default="text")
    add("--namespace", default="", help="of the document's tables, on the server")
    add("--table", default="", help=f"the name for a node that is called {UNNAMED}")


def run(given: Namespace) -> int:
    new = load(given.new).naming_output(given.table)
    if given.old is None:
        report = _ask(new, given.namespace)
    elif given.namespace:
        raise BacktrailError("--namespace is for comparing one document with the server.")
    else:
        report = check(load(given.old).naming_output(given.table), new)
    print(FORMATS[given.format](report))
    return _STATUS[report["verdict"]]


def _ask(document: Document, namespace: str) -> Report:
    server, query = Server.find(), urlencode({"namespace": namespace}, errors="replace")
    try:
        reply = server.post(f"derivations/check?{query}", document.as_json(), timeout=_TIMEOUT)
    except Unreachable as error:
        raise BacktrailError(f"No answer from {error}.") from None
    if not isinstance(reply, dict) or str(reply.get("verdict")) not in _STATUS:
        raise BacktrailError(f"The reply from {server.url} is not Backtrail's.")
    return reply
