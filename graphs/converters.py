from django.urls.converters import PathConverter


class AnyText(PathConverter):
    """A producer's run id may hold slashes, or even a line break."""

    regex = r"[\s\S]+"
