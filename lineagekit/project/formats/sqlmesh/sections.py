"""The parts of a SQLMesh file: its `MODEL (...)` header, its statements, its query and its audits."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.project.formats.sqlmesh.tokens import Tokens, closing, content_of, split, symbol_at

Properties = dict[str, Tokens]

_QUERY_STARTS = ("select", "with", "from", "values", "(", "@with", "@union")


class Block(NamedTuple):
    """`MODEL (...)`, or `AUDIT (...)` with its query."""

    properties: Properties
    line: int
    comment: str | None = None
    query: Tokens = ()


@dataclass
class Sections:
    header: Block | None = None
    before: list[Tokens] = field(default_factory=list)
    query: Tokens = ()
    after: list[Tokens] = field(default_factory=list)
    on_virtual_update: list[Tokens] = field(default_factory=list)
    audits: dict[str, Block] = field(default_factory=dict)


def sections_of(tokens: Tokens, file: str) -> Sections:
    sections = Sections()
    statements = into = sections.before
    audit: Block | None = None
    for statement in _statements(tokens, file):
        word = statement[0].symbol
        if word == "model" and _is_block(statement):
            sections.header = _block(statement)
        elif word == "audit" and _is_block(statement):
            audit = _block(statement)
        elif word in ("on_virtual_update_begin", "on_virtual_update_end"):
            into = sections.on_virtual_update if word.endswith("begin") else statements
        elif audit and statement[0].text.lower() != "@def":
            name = content_of(audit.properties.get("name", ())).lower()
            sections.audits[name], audit = audit._replace(query=statement), None
        elif word != "metric":
            into.append(statement)
    if (index := _query_among(statements)) is not None:
        sections.before, sections.query, sections.after = (
            statements[:index],
            statements[index],
            statements[index + 1 :],
        )
    return sections


def _statements(tokens: Tokens, file: str) -> list[Tokens]:
    """A bracket that is left open spoils only its own statement."""
    ends = [index for index, token in enumerate(tokens) if token.symbol == ";"]
    statements: list[Tokens] = []
    for after, end in zip([-1, *ends], [*ends, len(tokens)], strict=True):
        statement = tokens[after + 1 : end]
        if _is_block(statement):
            last = closing(statement, 1)
            if last is None:
                opening = f"{file}:{statement[0].line}: the bracket after {statement[0].text}"
                raise LineageError(f"{opening} is never closed. End the header with `);`.")
            statements.append(statement[: last + 1])
            statement = statement[last + 1 :]
        statements += [statement] if statement else []
    return statements


def _is_block(statement: Tokens) -> bool:
    return symbol_at(statement, 0) in ("model", "audit", "metric") and symbol_at(statement, 1) == "("


def _block(statement: Tokens) -> Block:
    return Block(properties_of(statement[2:-1]), statement[0].line, "\n".join(statement[0].comments) or None)


def properties_of(tokens: Tokens) -> Properties:
    """From `name a.b, kind FULL`."""
    properties: Properties = {}
    key = ""
    for item in split(tokens):
        if key == "when_matched" and symbol_at(item, 1) in (".", "="):
            # With no brackets around it, its assignments look like further properties.
            properties[key] = [*properties[key], item[0]._replace(kind="mark", text=","), *item]
        else:
            key = item[0].content.lower()
            properties[key] = item[1:]
    return properties


def _query_among(statements: list[Tokens]) -> int | None:
    """Where none is plainly a query, a macro may give one."""
    starts = list(enumerate(statement[0].text.lower() for statement in statements))
    queries = [index for index, start in starts if start in _QUERY_STARTS or start.startswith("jinja_query")]
    macros = [index for index, start in starts if start.startswith("@") and start != "@def"]
    return next(reversed(queries), next(iter(macros), None))
