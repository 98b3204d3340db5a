import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import BaseParser, JSONParser

from lineage_core import limits
from lineage_core.errors import BacktrailError, TooLarge


class LeaveUnread(BaseParser):
    """For views that read `request.stream`. A session's CSRF check parses the body before them."""

    media_type = "*/*"

    def parse(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}


class BoundedJSONParser(JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(limits.JSON_BODY_BYTES + 1)
        if len(body) > limits.JSON_BODY_BYTES:
            raise TooLarge(f"A JSON body may hold {limits.JSON_BODY_BYTES // limits.MB} MB.")
        try:
            return json.loads(body)
        except RecursionError:
            raise BacktrailError("The body is nested too deeply.") from None
        except ValueError as error:
            raise BacktrailError(f"The body is not JSON: {error}.") from None
