from tests.support.servers import ROOT, Unavailable


def programs(tool):
    """The folder of programs in the tool's own environment."""
    if not (ROOT / f".venv/tools/{tool}.ok").exists():
        raise Unavailable(f"No {tool}: make .venv/tools/{tool}.ok installs it")
    return ROOT / f".venv/tools/{tool}/bin"
