"""Tells an admin of an exception, without the cells or secrets that its message may quote."""

import re
import traceback
from pathlib import Path

_OURS = ("lineage_site.", "triage.", "graphs.", "lineage_core.", "backtrail.")
_LENGTH = 200
_QUOTED = re.compile(r"""(?<!\w)(['"]).*(\1|$)""")
# What Python and the databases say, whose messages are in no source that can be looked at.
_COMMON = """a an and argument attribute be by callable cannot column constraint convert could
    depth division does duplicate exceeded exist expected failed for foreign found got has in index
    integer invalid is key large list literal long many maximum memory missing no not null object of
    operand or out range recursion required row size string subscriptable such table the to too type
    unique unpack unsupported value values variables violates with zero"""


def failure_of(error: BaseException) -> str:
    """A word is kept only if it is common, or is written in the function that raised the error."""
    frames = list(traceback.walk_tb(error.__traceback__))
    written = [text for text in frames[-1][0].f_code.co_consts if isinstance(text, str)]
    known = set(map(_bare, " ".join([_COMMON, *written]).split()))
    line = _QUOTED.sub("…", str(error).strip().partition("\n")[0][:_LENGTH])
    words = (word if _bare(word) in known else "…" for word in line.split())
    message = re.sub("…( …)+", "…", " ".join(words))
    ours = [each for each in frames if each[0].f_globals.get("__name__", "").startswith(_OURS)]
    frame, number = ours[-1]
    where = f"{Path(frame.f_code.co_filename).name}:{number}, in {frame.f_code.co_name}"
    return f"{': '.join(filter(None, [type(error).__name__, message]))} ({where})"


def _bare(word: str) -> str:
    return word.strip(".,:;()").lower()
