"""The user's text as one statement that only reads."""

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import SqlglotError

from backtrail._sql.errors import SqlError
from backtrail._sql.tables import Table

_WRITES = {TokenType.DELETE, TokenType.INSERT, TokenType.MERGE, TokenType.UPDATE}


def statement(sql: str, dialect: str) -> str:
    """Works on tokens, so that it also serves SQL that sqlglot cannot parse."""
    try:
        tokens = sqlglot.tokenize(sql, dialect)
    except SqlglotError as error:
        raise SqlError("the query has a quote or a comment that never ends") from error
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        sql = sql[: tokens.pop().start]
    kinds = [token.token_type for token in tokens]
    if not kinds or TokenType.SEMICOLON in kinds:
        raise SqlError("expected one SELECT")
    # What follows `AS (` is the body of a CTE, where PostgreSQL allows a write.
    bodies = [
        kinds[n + 2]
        for n, token in enumerate(tokens[:-2])
        if token.text.upper() in ("AS", "MATERIALIZED") and kinds[n + 1] == TokenType.L_PAREN
    ]
    if _WRITES.intersection([kinds[0], *bodies]):
        raise SqlError("the statement writes to a table")
    return sql


def from_item(source: Table | str, dialect: str) -> str:
    if isinstance(source, Table):
        return source.sql
    return f"(\n{statement(source, dialect)}\n)"  # It may end in a comment.
