"""The functions that `@EACH`, `@DEF` and their kin are given, such as `(a, b) -> a + b`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lineagekit.project.formats.sqlmesh.tokens import (
    Token,
    Tokens,
    closing,
    content_of,
    identifier,
    items_of,
    on_line,
    symbol_at,
    tokenize,
)
from lineagekit.sql.dialects import Dialect


class Lambda(NamedTuple):
    parameters: tuple[str, ...]
    body: Tokens

    def bound(self, arguments: Sequence[Tokens]) -> dict[str, Tokens]:
        """One tuple fills several parameters."""
        if len(arguments) == 1 and len(self.parameters) > 1:
            arguments = items_of(arguments[0])
        return dict(zip(self.parameters, arguments, strict=False))

    def body_with(self, bound: Mapping[str, Tokens], dialect: Dialect) -> Tokens:
        """With a value wherever a parameter stands with no `@`."""
        body: list[Token] = []
        for index, token in enumerate(self.body):
            before, after = symbol_at(self.body, index - 1), symbol_at(self.body, index + 1)
            value = bound.get(token.symbol) if before != "." and after not in ("(", ":=") else None
            if not value:
                body.append(token)
                continue
            if before == "as" and value[0].kind == "string":
                value = tokenize(identifier(content_of(value), dialect), dialect)
            first, *rest = on_line(value, token.line)
            body += [first._replace(gap=" " if before == "-" else token.gap), *rest]
        return body


def lambda_in(tokens: Tokens) -> Lambda | None:
    arrow = (closing(tokens, 0) or 0) + 1
    if (symbol_at(tokens, arrow), symbol_at(tokens, arrow + 1)) != ("-", ">"):
        return None
    return Lambda(tuple(content_of(item).lower() for item in items_of(tokens[:arrow])), tokens[arrow + 2 :])
