"""The one place where the bytes of users' files become text."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, TextIOWrapper
from typing import BinaryIO, TextIO, cast

from charset_normalizer import CharsetMatch, from_bytes

from lineagekit.model.errors import LineageError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENING = 1024
_BLOCK = 1 << 20
# At an even length, these bytes end a character in each of the encodings.
_CHARACTER_ENDS = b"\0\t\n\r ,;"


def decoded(content: bytes, name: str) -> str:
    """The text of UTF-8, of UTF-16 with its byte order mark, or of Windows-1252. It has no BOM."""
    text = str(_match(content, name))
    # UTF-16 with no byte order mark, and most binary formats, start so. Later, a NUL may be in a value.
    if "\0" in text[:8]:
        raise _not_text(name)
    return text


def encoding_of(stream: BufferedIOBase, name: str) -> str:
    """The encoding in which `decoded` reads a file that may be too large to hold."""
    opening = block = _block(stream)
    # ASCII reads the same in UTF-8 and Windows-1252, so it says nothing.
    while block and block.isascii():
        block = _block(stream)
    found = _match(opening if block is opening else opening[:_OPENING] + block, name)
    # Databases export a NUL in a value now and then, but not in a name.
    if "\0" in str(found)[:_OPENING].lstrip().partition("\n")[0]:
        raise _not_text(name)
    return "utf_8_sig" if found.encoding == "utf_8" and found.bom else found.encoding


@contextmanager
def decoding(stream: BufferedIOBase, encoding: str, name: str) -> Iterator[TextIO]:
    """The text of `stream`, with its own line ends. `encoding` is what `encoding_of` gave."""
    try:
        with TextIOWrapper(cast(BinaryIO, stream), encoding, newline="") as text:
            yield text
    except UnicodeDecodeError:
        raise LineageError(f"{name} is not in one encoding from start to end. Save it as UTF-8.") from None


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _match(content: bytes, name: str) -> CharsetMatch:
    # Judged by how natural the result looks, some valid UTF-8 is taken for Windows-1252. With one character
    # to judge, the first encoding that decodes every byte wins.
    found = from_bytes(
        content, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=100, preemptive_behaviour=False
    ).best()
    if found is None:
        raise _not_text(name)
    return found


def _not_text(name: str) -> LineageError:
    return LineageError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def _block(stream: BufferedIOBase) -> bytes:
    """About a megabyte that does not end inside a character."""
    block = bytearray(stream.read(_BLOCK))
    while block and block[-1] not in _CHARACTER_ENDS and len(block) < 4 * _BLOCK and (pair := stream.read(2)):
        block += pair
    return bytes(block)
