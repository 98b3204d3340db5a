from collections.abc import Iterable

from graphs.models import Document
from lineage_core.batches import batches


def columns_in(schemas: Iterable[str]) -> dict[str, set[str]]:
    """By each schema's digest, in folded case."""
    return {
        document.pk: {column["name"].casefold() for column in document.content}
        for batch in batches(set(schemas))
        for document in Document.objects.filter(pk__in=batch)
    }
