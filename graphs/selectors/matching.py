from django.db.models import Q

_WORDS = 8


def words_of(q: str) -> list[str]:
    return q.split()[:_WORDS]


def matching(q: str, *fields: str) -> Q:
    """Each word must be in one of the fields, in any letter case."""
    every = Q()
    for word in words_of(q):
        lookups = [(f"{field}__icontains", word) for field in fields or ("name", "namespace")]
        every &= Q(*lookups, _connector=Q.OR)
    return every
