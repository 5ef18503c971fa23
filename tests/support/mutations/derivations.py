"""Editing each literal and function of a query, to see whether what a page says of a column follows.

A column's fingerprint, which is worked out apart from its derivation, tells whether an edit can change it.
"""

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import NamedTuple

import polars as pl
import sqlglot
from sqlglot import TokenType

import lineagekit
from lineagekit.export.escaping import markdown_code
from lineagekit.export.reports.markdown import MarkdownDocs
from lineagekit.model.derivation import derivation_of, derivation_of_rows

OTHER_METHODS = ("abs", "max", "min", "len_bytes", "to_uppercase", "year", "day", "shift", "fill_null", "add")
REFUSALS = (
    AttributeError,
    LookupError,
    NameError,
    TypeError,
    ValueError,
    lineagekit.LineageError,
    pl.exceptions.PolarsError,
)


class Finding(NamedTuple):
    column: str
    edit: str
    is_shown: bool


def shown_of(document):
    """For each column of `result`, its fingerprint and the texts of its steps and conditions on the page."""
    result = next(dataset for dataset in document.datasets if dataset.name == "result")
    page = MarkdownDocs(document, None).page(result).partition("\n## SQL\n")[0]
    rows = derivation_of_rows(result)
    shown = {}
    for column in result.columns:
        own = derivation_of(result, column)
        formulas = [*own.steps, *own.last, *rows.steps, *rows.last]
        texts = [formula.text for formula in formulas if markdown_code(formula.text) in page]
        shown[column.name] = column.fingerprint, texts
    return shown


def findings(document, edits) -> Iterator[Finding]:
    """One for each column whose logic an edit changes. `edits` gives a description and a document."""
    before = shown_of(document)
    for edit, edited in edits:
        if edited.diagnostics != document.diagnostics:
            continue
        for name, (fingerprint, texts) in shown_of(edited).items():
            if name in before and fingerprint != before[name][0]:
                yield Finding(name, edit, texts != before[name][1])


def sql_findings(sql, schema):
    def read(text):
        return lineagekit.from_sql(text, dialect="duckdb", schema=schema, target="result").to_document()

    def edits():
        tokens = sqlglot.tokenize(sql, "duckdb")
        for token, following in zip(tokens, [*tokens[1:], tokens[0]], strict=True):
            is_call = token.token_type is TokenType.VAR and following.token_type is TokenType.L_PAREN
            other = {TokenType.NUMBER: "7319", TokenType.STRING: "'7319'"}.get(token.token_type)
            if other or is_call:
                yield token.text, read(sql[: token.start] + (other or "other") + sql[token.end + 1 :])

    return findings(read(sql), edits())


def polars_findings(build, tables):
    def read(code):
        edited = FunctionType(code, build.__globals__, closure=build.__closure__)
        return lineagekit.from_polars(edited(tables), "result").to_document()

    def edits():
        for what, codes in _edited_codes(build.__code__):
            for code in codes:
                # Most names cannot take the place of another.
                with suppress(*REFUSALS):
                    yield what, read(code)
                    break

    return findings(read(build.__code__), edits())


def _edited_codes(code):
    constants, names = code.co_consts, code.co_names
    for index, constant in enumerate(constants):
        if type(constant) in (bool, int, float, str):
            other = not constant if type(constant) is bool else constant + type(constant)(1)
            yield (
                repr(constant),
                [code.replace(co_consts=(*constants[:index], other, *constants[index + 1 :]))],
            )
    for index, name in enumerate(names):
        others = [other for other in OTHER_METHODS if other != name]
        yield name, [code.replace(co_names=(*names[:index], other, *names[index + 1 :])) for other in others]
