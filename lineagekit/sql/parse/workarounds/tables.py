"""The moments at which workarounds are applied."""

from collections.abc import Iterator

from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds import (
    alterations,
    changes,
    clauses,
    definitions,
    fallbacks,
    keywords,
    misreadings,
    pipelines,
    pipes,
    sources,
    transfers,
    values,
)
from lineagekit.sql.parse.workarounds.entries import Context, Table

RESPELLINGS = Table(*clauses.RESPELLINGS, *values.RESPELLINGS)
"""Applied together, and only to a statement that sqlglot has refused."""
STATEMENT_REWRITES = Table(*pipelines.REWRITES, *changes.REWRITES, *transfers.REWRITES, *definitions.REWRITES)
EXPRESSION_REWRITES = Table(
    *misreadings.REWRITES,
    *values.REWRITES,
    *clauses.REWRITES,
    *keywords.REWRITES,
    *sources.REWRITES,
    *pipes.REWRITES,
)
FALLBACKS = Table(*fallbacks.FALLBACKS, *alterations.FALLBACKS, *pipes.FALLBACKS, *sources.FALLBACKS)


def rewritten(span: TokenSpan, context: Context) -> TokenSpan:
    """A whole statement in a form that sqlglot knows. Its tables are looked for in this form too."""
    return _applied(STATEMENT_REWRITES, span, context)


def as_meant(span: TokenSpan, context: Context) -> TokenSpan:
    """The tokens to hand to the parser, whether of a statement, a condition or a simpler form."""
    return _applied(EXPRESSION_REWRITES, span, context)


def respelt(span: TokenSpan, context: Context) -> TokenSpan:
    """A statement that sqlglot has refused, without the phrases that it is known to stop at."""
    return _applied(RESPELLINGS, span, context)


def values_respelt(span: TokenSpan, plain: TokenSpan, context: Context) -> list[str]:
    """The words that `plain` has lost, if some were a part of a value and not only of a clause."""
    if _applied(Table(*values.RESPELLINGS), span, context) is span:
        return []
    kept = set(map(id, plain.tokens))
    return [
        span.word(index) or token.text for index, token in enumerate(span.tokens) if id(token) not in kept
    ]


def simpler_forms(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """What to try in turn instead of a statement that sqlglot has refused."""
    for fallback in FALLBACKS.matching(span, context.dialect):
        yield from fallback.function(span, context)


def _applied(table: Table[TokenSpan], span: TokenSpan, context: Context) -> TokenSpan:
    for rewrite in table.matching(span, context.dialect):
        # An earlier rewrite may have made it another kind of statement.
        if not rewrite.first_words or span.word(0) in rewrite.first_words:
            span = rewrite.function(span, context)
    return span
