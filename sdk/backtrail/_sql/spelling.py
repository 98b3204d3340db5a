"""One spelling for an expression, whatever its layout, aliases, brackets and letter case."""

from collections.abc import Mapping

from sqlglot import ErrorLevel, exp

_LOOSEST_FIRST = (exp.Or, exp.And, exp.Not, exp.Predicate, exp.Binary, exp.Unary)
_ATOMS = (exp.Paren, exp.Dot, exp.Exists, exp.Any, exp.All)


def spelled(tree: exp.Expr, dialect: str) -> str:
    return tree.sql(
        dialect, comments=False, normalize_functions="upper", unsupported_level=ErrorLevel.IGNORE
    )


def name(text: str) -> exp.Identifier:
    return exp.Identifier(this=text.lower(), quoted=not text.isidentifier())


def column(table: str, text: str) -> exp.Column:
    return exp.Column(this=name(text), table=name(table))


def rebuilt(node: exp.Expr, parts: Mapping[int, exp.Expr]) -> exp.Expr:
    """With a tree in place of each child, by its id. They are shared: `spelled` copies them."""
    if isinstance(node, exp.Identifier):
        return name(node.name)

    def child(old: object, place: str) -> object:
        if not isinstance(old, exp.Expr):
            return old
        if (new := parts.get(id(old))) is None:
            return None
        return exp.Paren(this=new) if _needs_brackets(new, node, place) else new

    made = type(node)()
    for place, old in node.args.items():
        made.set(place, [child(o, place) for o in old] if type(old) is list else child(old, place))
    if isinstance(made, exp.EQ | exp.NEQ) and _order(made.right) < _order(made.left):
        return type(made)(this=made.right, expression=made.left)
    return made


def _order(side: exp.Expr) -> tuple[int, str, str]:
    """Columns come first and by name, so that a join reads the same from either side."""
    return (0, side.table, side.name) if isinstance(side, exp.Column) else (1, "", "")


def _needs_brackets(child: exp.Expr, parent: exp.Expr, place: str) -> bool:
    if isinstance(child, _ATOMS) or (inner := _rank(child)) is None:
        return False
    if isinstance(parent, exp.Bracket | exp.Dot | exp.Interval | exp.AtTimeZone):
        return place == "this"
    if (outer := _rank(parent)) is None:
        return False
    is_chain = type(child) is type(parent) and (place == "this" or isinstance(child, exp.Connector))
    is_chain &= not isinstance(child, exp.Predicate)
    return inner < outer or (inner == outer and not is_chain)


def _rank(node: exp.Expr) -> int | None:
    return next((n for n, kind in enumerate(_LOOSEST_FIRST) if isinstance(node, kind)), None)
