"""Takes ephemeral models back out of the SQL that dbt pasted them into."""

from collections.abc import Container
from itertools import accumulate

import sqlglot
from sqlglot import TokenType

PREFIX = "__dbt__cte__"
_DEPTH = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}


def without(sql: str, views: Container[str], dialect: str) -> str:
    """Leaves every other character as it is. `views` are the CTEs that now exist by their names."""
    if PREFIX not in sql:
        return sql
    try:
        tokens = sqlglot.tokenize(sql, dialect)
    except sqlglot.errors.SqlglotError:
        return sql
    kinds = [token.token_type for token in tokens]
    if TokenType.WITH not in kinds[:1]:
        return sql
    at = first = 2 if TokenType.RECURSIVE in kinds[1:2] else 1
    while (
        kinds[at + 1 : at + 3] == [TokenType.ALIAS, TokenType.L_PAREN] and tokens[at].text in views
    ):
        depths = accumulate(_DEPTH.get(kind, 0) for kind in kinds[at + 2 :])
        at += 2 + next((n for n, depth in enumerate(depths, 1) if not depth), len(kinds))
        if at >= len(kinds):
            return sql
        if kinds[at] != TokenType.COMMA:
            return sql[tokens[at].start :]
        at += 1
    return sql[: tokens[first].start] + sql[tokens[at].start :] if at < len(tokens) else sql
