"""Making a workaround from a phrase and what to put in its place."""

import re

from lineagekit.sql.parse.phrases import replaced
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite


def respelling(
    name: str,
    phrase: str,
    becomes: str = "",
    *,
    example: str,
    dialects: str = "",
    first_words: str = "",
    contains: str = "",
    inside: str = "",
) -> Rewrite:
    """`phrase` and `becomes` are as `phrases.replaced` takes them. What is left out must name no data.

    With `inside`, the phrase must be in the brackets of a function whose name matches that.
    """

    def respell(span: TokenSpan, context: Context) -> TokenSpan:
        def is_inside(index: int) -> bool:
            opening = span.enclosing_bracket(index)
            return opening is not None and re.fullmatch(inside, span.word(opening - 1)) is not None

        return replaced(span, context.dialect, phrase, becomes, is_inside if inside else lambda _: True)

    respell.__name__ = name
    return Rewrite(respell, example, dialects.split(), first_words.split(), contains)
