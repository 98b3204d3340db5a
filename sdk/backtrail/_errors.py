class BacktrailError(Exception):
    """A setting, an argument or the server's reply is wrong, and asking again will not help."""


class Unreachable(Exception):
    """The server gave no answer, and may give one later."""
