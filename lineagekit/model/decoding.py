"""The one place where the bytes of users' files become text."""

from charset_normalizer import from_bytes

from lineagekit.model.errors import LineageError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENING = 1024


def decoded(content: bytes, name: str) -> str:
    """The text of UTF-8, of UTF-16 with its byte order mark, or of Windows-1252. It has no BOM."""
    # Judged by how natural the result looks, some valid UTF-8 is taken for Windows-1252. With one character
    # to judge, the first encoding that decodes every byte wins.
    found = from_bytes(
        content, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=100, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in str(found)[:_OPENING]:
        raise LineageError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(found)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
