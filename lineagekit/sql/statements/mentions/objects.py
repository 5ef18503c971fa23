"""Sequences, types and constraints. They hold no lineage, but statements need them by name."""

import re
from collections.abc import Iterator

from lineagekit.model.needs import Need
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session

_KINDS = ("DOMAIN", "SEQUENCE", "TYPE")
_SIGN_OF_USE = re.compile(r"nextval|next\s+value|on\s+constraint", re.IGNORECASE)


def read_objects(span: TokenSpan, session: Session) -> None:
    kind = span.skip(1, "OR", "REPLACE")
    if span.word(0) in ("CREATE", "DROP") and span.word(kind) in _KINDS:
        start = span.skip(span.skip(kind + 1, "IF", "NOT", "EXISTS"), "IF", "EXISTS")
        if name := name_at(span, start, session.dialect)[0]:
            session.note_fact("made" if span.word(0) == "CREATE" else "gone", name[-1].text.lower())
    elif _SIGN_OF_USE.search(span.text):
        for used in _named_in(span, session):
            need_object(used, session)


def need_object(name: str, session: Session) -> None:
    """A migration has run by the time that a later one drops what it needed."""
    session.need(Need("object", name.lower(), is_met=session.lives.is_migration or None))


def _named_in(span: TokenSpan, session: Session) -> Iterator[str]:
    for index in range(span.size):
        if span.says(index, "NEXTVAL", "(") and (text := span.string(index + 2)):
            yield text.rpartition(".")[2].strip('"')
        elif index and span.says(index, ".", "NEXTVAL"):
            yield span.tokens[index - 1].text
        elif span.says(index - 2, "ON", "CONSTRAINT") or span.says(index - 3, "NEXT", "VALUE", "FOR"):
            yield from (part.text for part in name_at(span, index, session.dialect)[0][-1:])
