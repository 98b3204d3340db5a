"""What a call or an operator does to the values that it is given."""

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.results import Masking

_CLOCKS = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtimestamp)
_CLOCK_NAMES = {"clock_timestamp", "get_current_timestamp", "now", "statement_timestamp", "today"}
_DICE_NAMES = {"gen_random_uuid", "uuid_generate_v4", "uuidv4", "uuidv7"}
_COUNTS = (exp.Count, exp.CountIf, exp.ApproxDistinct)
_HASHES = (
    exp.MD5, exp.MD5Digest, exp.SHA, exp.SHA1Digest, exp.SHA2, exp.SHA2Digest, exp.FarmFingerprint,
)  # fmt: skip
_HASH_NAMES = {
    "crypt", "digest", "hash", "hashbytes", "hashtext", "hmac", "md5", "md5_number", "sha1",
    "sha224", "sha256", "sha384", "sha512", "xxhash64",
}  # fmt: skip
_NEIGHBOURS = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
_CHOOSERS = {(exp.If, "this"), (exp.Case, "this"), (exp.Filter, "expression"), (exp.Exists, "this")}


def is_clock(node: exp.Expr) -> bool:
    return isinstance(node, _CLOCKS) or _name(node) in _CLOCK_NAMES


def is_dice(node: exp.Expr) -> bool:
    return isinstance(node, exp.Rand | exp.Uuid) or _name(node) in _DICE_NAMES


def reads_unnamed(node: exp.Expr, dialect: str) -> bool:
    """Whether it takes columns without naming them, and would otherwise pass for a constant."""
    if isinstance(node, exp.Star):
        return not isinstance(node.find_ancestor(exp.Func), exp.Count)
    by_position = isinstance(node, exp.Parameter) and node.name.isdigit() and "snowflake" in dialect
    by_text = isinstance(node, exp.DynamicIdentifier) or _name(node) == "identifier"
    return by_position or by_text or isinstance(node, exp.PositionalColumn)


def kind(node: exp.Expr) -> str:
    sums_up = syntax.is_aggregate(node) and not isinstance(node, _NEIGHBOURS)
    return "aggregation" if sums_up or isinstance(node, exp.WithinGroup) else "transformation"


def masking(node: exp.Expr) -> Masking:
    if isinstance(node, _COUNTS):
        return "count"
    return "hash" if isinstance(node, _HASHES) or _name(node) in _HASH_NAMES else ""


def role(node: exp.Expr, part: exp.Expr) -> str:
    """The indirect kind of a part that chooses among values and gives none."""
    if isinstance(node, exp.Window) and part.arg_key != "this":
        return "window"
    if isinstance(node, exp.Order) and node.this and part.arg_key != "this":
        return "sort"
    return "conditional" if (type(node), part.arg_key) in _CHOOSERS else ""


def _name(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""
