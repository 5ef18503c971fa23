"""A scratch copy of the disk, in which a file appears only when the code looks for it.

So the copy costs nothing for what the code leaves alone, such as `.git` or a folder of data. Each path has a
twin under the scratch folder, so `..` and `Path(__file__).parents` lead where they would have led.
"""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, Protocol

_LARGEST_COPIED_AT_A_LOOK = 16 * 2**20
_MOST_COPIED_AHEAD = 5_000
_MOST_COPIED_OF_A_FOLDER = 500

Kind = Literal["file", "folder", "absent"]
Use = Literal["look", "list", "read", "write"]


class Contents(Protocol):
    """Where the copy differs from the disk. All paths but `twin` are the originals."""

    def kind(self, path: Path) -> Kind | None:
        """None where the disk decides."""

    def names_in(self, folder: Path, on_disk: Iterable[str]) -> Iterable[str]:
        """What a folder is seen to hold. `on_disk` is read only as far as it is iterated."""

    def fill(self, path: Path, twin: Path) -> bool:
        """Write the file, or say with False that it is to be copied."""

    def note(self, use: Use, path: Path, twin: Path) -> None:
        """The code is about to use a path in this way. Modules are left out."""


class AsOnDisk:
    def kind(self, path: Path) -> Kind | None:
        return None

    def names_in(self, folder: Path, on_disk: Iterable[str]) -> Iterable[str]:
        return on_disk

    def fill(self, path: Path, twin: Path) -> bool:
        return False

    def note(self, use: Use, path: Path, twin: Path) -> None:
        """Nobody is listening."""


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder, self.home, self._disk = folder, folder / "home", folder / "disk"
        self.real_home = Path.home()
        self.contents: Contents = AsOnDisk()
        self._unfilled: set[Path] = set()
        """Files that were listed, and are as yet of the right size only."""
        self._provided: set[Path] = set()
        self._changed: set[Path] = set()
        self._removed: set[Path] = set()

    def create(self) -> None:
        self.home.mkdir()
        self._disk.mkdir()

    def twin(self, path: Path) -> Path:
        """The place in the copy of an absolute path."""
        return self._disk.joinpath(path.drive.strip(":\\"), *path.parts[1:])

    def original(self, twin: Path) -> Path | None:
        """Of a path in the scratch folder. None for one beside the copy, such as a temporary file's."""
        top, *parts = twin.parts[len(self.folder.parts) :] or [""]
        if top == self.home.name:
            return self.real_home.joinpath(*parts)
        if top != self._disk.name:
            return None
        return Path(f"{parts[0]}:/", *parts[1:]) if os.name == "nt" and parts else Path("/", *parts)

    def provide(self, twin: Path, *, to_open: bool = False, as_on_disk: bool = False) -> None:
        """Put what belongs at `twin` there. A large file gets its contents only `to_open` it."""
        contents = AsOnDisk() if as_on_disk else self.contents
        if not os.path.lexists(twin):
            self._place(twin, contents)
        if twin in self._unfilled and (to_open or twin.stat().st_size <= _LARGEST_COPIED_AT_A_LOOK):
            self._fill(twin, contents)

    def provide_listing(self, twin: Path) -> None:
        self.provide(twin)
        if (folder := self.original(twin)) and twin.is_dir():
            for name in list(self.contents.names_in(folder, _names_on_disk(folder))):
                if not os.path.lexists(twin / name):
                    self._place(twin / name, self.contents)

    def importable_names(self, twin: Path) -> list[str]:
        """What an import may find in a folder, which it then looks at by name."""
        folder = self.original(twin)
        return list({*_names_on_disk(twin), *(_names_on_disk(folder) if folder else ())})

    def provide_ahead(self, twin: Path) -> None:
        """Copy what is nearest to `twin`, for another program or native code, whose looks go unseen."""
        waiting = [twin]
        for path in islice(waiting, _MOST_COPIED_AHEAD):
            self.provide(path)
            if (folder := self.original(path)) and path.is_dir():
                names = self.contents.names_in(
                    folder, islice(_names_on_disk(folder), _MOST_COPIED_OF_A_FOLDER)
                )
                waiting += [path / name for name in sorted(names) if not name.startswith(".")]

    def make_folders(self, twin: Path) -> None:
        """A clone lacks the folders that hold nothing but outputs, which the code may take for granted."""
        self.provide(twin)
        if not twin.exists():
            self.make_folders(twin.parent)
            twin.mkdir()
            self.note_made(twin)

    def note_made(self, twin: Path) -> None:
        """A folder is about to be made, or a file whose contents are of no use after this run."""
        if self.original(twin) and not twin.exists():
            self._provided.add(twin)

    def note_change(self, twin: Path) -> None:
        """The code is about to write `twin`."""
        self._unfilled.discard(twin)
        if self.original(twin):
            self._changed.add(twin)

    def note_removal(self, twin: Path) -> None:
        self.note_change(twin)
        self._removed.add(twin)

    def is_changed(self, twin: Path) -> bool:
        """Whether the code wrote this file, this folder, or a folder that it is in."""
        return bool(self._changed) and any(path in self._changed for path in (twin, *twin.parents))

    def changed_files(self) -> list[Path]:
        return sorted(twin for twin in self._changed if twin.is_file())

    def unexplained_files(self) -> list[Path]:
        """Those that native code has made. They go at the next `reset`."""
        files = [Path(folder, name) for folder, _, names in os.walk(self._disk) for name in names]
        found = [twin for twin in files if twin.suffix != ".py" and twin not in self._provided]
        found = [twin for twin in found if not self.is_changed(twin)]
        self._provided.update(found)
        return found

    def reset(self) -> None:
        """Undo what the code did, and forget what `contents` gave."""
        for twin in self._changed | self._unfilled | self._provided:
            if twin.is_dir() and not twin.is_symlink():
                shutil.rmtree(twin, ignore_errors=True)
            else:
                with suppress(OSError):
                    twin.unlink()
        for paths in (self._changed, self._unfilled, self._provided, self._removed):
            paths.clear()

    def _place(self, twin: Path, contents: Contents) -> None:
        path = self.original(twin)
        if path is None or (self._removed and not self._removed.isdisjoint([twin, *twin.parents])):
            return
        found = _on_disk(path, is_in_home=twin.parent == self.home)
        kind = contents.kind(path) or _kind_of(found)
        if kind == "absent":
            return
        if not os.path.lexists(twin.parent):
            self._place(twin.parent, contents)
        if not twin.parent.is_dir():
            return
        if kind == "folder":
            twin.mkdir(exist_ok=True)
        else:
            # The guard lets no mode be changed later, and a program has to stay executable.
            file = os.open(twin, os.O_WRONLY | os.O_CREAT, (found.st_mode & 0o111 if found else 0) | 0o644)
            os.ftruncate(file, found.st_size if found else 1)
            os.close(file)
            self._unfilled.add(twin)
        # Modules stay, as the functions of one that is imported may yet be asked for their source.
        if kind != _kind_of(found) or (kind == "file" and twin.suffix != ".py"):
            self._provided.add(twin)

    def _fill(self, twin: Path, contents: Contents) -> None:
        self._unfilled.discard(twin)
        path = self.original(twin)
        assert path
        if not contents.fill(path, twin):
            try:
                shutil.copyfile(path, twin)
            except OSError:
                twin.unlink()


def _on_disk(path: Path, *, is_in_home: bool) -> os.stat_result | None:
    """What is the machine's own, and may hold its secrets, is not there: a clone would not have it."""
    name = path.name
    if name in (".git", ".env") or name.startswith(".env.") or (is_in_home and name.startswith(".")):
        return None
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    is_environment = stat.S_ISDIR(found.st_mode) and os.path.lexists(path / "pyvenv.cfg")
    return None if is_environment else found


def _kind_of(found: os.stat_result | None) -> Kind:
    if found and stat.S_ISDIR(found.st_mode):
        return "folder"
    return "file" if found and stat.S_ISREG(found.st_mode) else "absent"


def _names_on_disk(folder: Path) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from (entry.name for entry in entries)
