"""What the pages' benchmark does inside an installation, in a process with its environment."""

import itertools
import json
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse

from graphs.models import Dataset
from lineage_core import logs
from lineage_core.middleware import Handler
from lineage_site import server
from lineage_site.demo.load import load_demo
from tests.support import addresses as every


def demo() -> None:
    load_demo(settings.HOME)


def addresses(dataset: str = "", incident: int = 0) -> dict[str, str]:
    """Of the pages about a dataset or an incident; or, with neither, of all the demo's pages."""
    known = every.of_dataset(Dataset.objects.get(pk=dataset)) if dataset else {}
    known |= {"incident": incident} if incident else {}
    return dict(every.addresses(known or every.of_the_demo()))


def serve() -> None:
    """The usual server, whose answers also tell how many queries they took."""
    logs.start()
    settings.MIDDLEWARE.insert(0, f"{__name__}.{count_queries.__name__}")
    server.serve(host="127.0.0.1", port=0, announce=_announce)


def _announce(public_url: str) -> None:
    print(f"at {settings.LOCAL_URL}", flush=True)  # The public one leads to the first server.


def count_queries(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        made = itertools.count()

        def counted(execute: Callable[..., Any], *arguments: Any) -> Any:
            next(made)
            return execute(*arguments)

        with connection.execute_wrapper(counted):
            response = get_response(request)
        response["X-Queries"] = next(made)
        return response

    return middleware


def answer(question: str) -> None:
    functions: list[Callable[..., Any]] = [demo, addresses, serve]
    name, arguments = json.loads(question)
    [function] = (each for each in functions if each.__name__ == name)
    sys.stdout.write("\n" + json.dumps(function(**arguments)))
