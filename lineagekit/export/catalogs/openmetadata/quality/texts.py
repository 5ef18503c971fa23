"""Knowing a text that we wrote from one that a person has edited since."""

import html

from lineagekit.export.catalogs.openmetadata.record import mark_of


def text_mark(text: str | None) -> str:
    """The server escapes some signs in a description."""
    return mark_of(html.unescape(text or "").strip())
