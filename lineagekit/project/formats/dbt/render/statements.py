"""The statements in the SQL that a hook or a template has the warehouse run."""

from collections.abc import Iterator

from lineagekit.model.secrets.sql_tokens import Quoting, tokens_of


def statements_of(sql: str, quoting: Quoting) -> Iterator[str]:
    start, end = None, 0
    for token in tokens_of(f"{sql}\n;", quoting):
        if token.symbol == ";":
            if start is not None:
                yield sql[start:end]
            start = None
        elif token.kind != "comment":
            start, end = token.start if start is None else start, token.end
