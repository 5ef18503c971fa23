"""Data files of text, read piece by piece, and UTF-8 copies of those that Polars cannot read as they are."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from io import BufferedIOBase, BufferedRandom, StringIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import decoding, encoding_of
from lineagekit.model.io.files import MEGABYTE
from lineagekit.model.io.pasting import FENCE, without_fence

_OPENING = 1024
_LONGEST_PASTE = 16 * MEGABYTE


class TextFile:
    """Its errors are `RuleError`s, whose text is to follow the name of the dataset's location."""

    def __init__(self, path: Path, *, is_one_of_many: bool) -> None:
        self.path = path
        self._place = f"In {path.name}: " if is_one_of_many else ""
        self._is_packed = path.suffix.lower() == ".gz"
        with self._bytes() as stream:
            self._encoding = encoding_of(stream, "It")
        self._inside_a_fence = self._unfenced()

    def _unfenced(self) -> str | None:
        """Text that was copied from a chat or a web page is short enough to hold."""
        with self._decoded() as text:
            opening = text.read(_OPENING)
            if not opening.lstrip().startswith(FENCE):
                return None
            whole = opening + text.read(_LONGEST_PASTE)
            return None if text.read(1) else without_fence(whole)

    @property
    def is_plain_utf8(self) -> bool:
        is_as_stored = not self._is_packed and self._inside_a_fence is None
        return is_as_stored and self._encoding in ("utf_8", "utf_8_sig")

    @property
    def has_utf8_bom(self) -> bool:
        return self._encoding == "utf_8_sig"

    def open(self) -> AbstractContextManager[TextIO]:
        return self._decoded() if self._inside_a_fence is None else StringIO(self._inside_a_fence, newline="")

    @contextmanager
    def _decoded(self) -> Iterator[TextIO]:
        with self._bytes() as stream, decoding(stream, self._encoding, "It") as text:
            yield text

    @contextmanager
    def _bytes(self) -> Iterator[BufferedIOBase]:
        try:
            with gzip.open(self.path) if self._is_packed else self.path.open("rb") as stream:
                yield stream
        except LineageError as error:
            raise RuleError(f"{self._place}{error}") from None


def text_files(paths: list[Path]) -> list[TextFile]:
    return [TextFile(path, is_one_of_many=len(paths) > 1) for path in paths]


def pieces(text: TextIO) -> Iterator[str]:
    """The rest of `text` in whole lines, about a megabyte at a time."""
    while piece := text.read(MEGABYTE):
        yield piece + text.readline()


@contextmanager
def utf8_copy(texts: Iterable[str]) -> Iterator[BufferedRandom]:
    """A file with no name, which the system frees even if the process is killed.

    A Polars scan of it holds a handle of its own, so the scan may outlive this block.
    """
    with TemporaryFile() as copy:
        copy.writelines(text.encode() for text in texts)
        copy.seek(0)
        yield copy
