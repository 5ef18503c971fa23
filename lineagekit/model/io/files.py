"""Reading users' text files, and writing ours so that nobody sees half of one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import decoded, with_plain_line_ends
from lineagekit.model.io.scratch_files import scratch_file

MEGABYTE = 1 << 20


def read_text(path: Path, *, limit_mb: int, shown_as: str | None = None) -> str:
    """The text of a file, with `\\n` line ends."""
    name = shown_as or str(path)
    try:
        if path.stat().st_size > limit_mb * MEGABYTE:
            raise LineageError(f"{name} is over the limit of {limit_mb} MB. Split it into smaller files.")
        return with_plain_line_ends(decoded(path.read_bytes(), name))
    except OSError as error:
        raise LineageError(f"{name} cannot be read: {error.strerror}. Check the path.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`, which takes its place only if the block ends well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_file(path.parent) as scratch:
            yield scratch
            scratch.replace(path)
    except OSError as error:
        raise LineageError(f"{path} cannot be written: {error.strerror}. Choose another path.") from error


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Write `text`, whole or in pieces, atomically."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines([text] if isinstance(text, str) else text)
