from graphs.models import Version
from lineage_core.errors import BacktrailError


class UnknownVersion(BacktrailError):
    code = "unknown_version"


def version_named(*, namespace: str, dataset: str, version: str) -> Version:
    """The write of that name. Failing one, a source stage's copy, if the copies agree."""
    named = Version.objects.filter(
        dataset__namespace=namespace, dataset__name=dataset, name=version
    )
    found = list(named.order_by("is_copy", "pk"))
    what = f"version {version!r} of {dataset!r} in the namespace {namespace!r}"
    if not found:
        raise UnknownVersion(f"No run has written {what}. Import the run that wrote it first.")
    if found[0].is_copy and len({copy.fingerprint for copy in found}) > 1:
        raise BacktrailError(f"Several source stages hold differing copies of {what}.")
    return found[0]
