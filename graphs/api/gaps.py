from collections.abc import Iterable

from rest_framework.response import Response

from graphs.selectors.gaps import Gap
from graphs.serializers.gaps import GapSerializer


def with_gaps(gaps: Iterable[Gap], page: Response) -> Response:
    """The gaps come first, since they must be read before what they qualify."""
    page.data["gaps"] = GapSerializer(gaps, many=True).data
    return page
