"""Building a side in a process of its own, so that no module of one side serves the other."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lineagekit.model.document import DOCUMENT_LIMIT_MB, LineageDocument, parse_document
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.git.arguments import PIPE
from lineagekit.project.git.gaps import Gap
from lineagekit.project.git.sides import Side, is_saved, not_committed
from lineagekit.project.inventory import ALWAYS_PARSE, LEFT_OUT


class Build:
    """Made in the main thread, as finding files changes the current folder. `document` may run in any."""

    def __init__(self, side: Side, dialect: str | None) -> None:
        self._side, self._dialect, self._is_absent = side, dialect, side.is_absent
        listed = side.found.files.values() if side.found else ()
        self._left_out = [str(path) for paths in listed for path in paths if side.leaves_out(path)]
        self.unparsed: list[str] = []
        """The dbt projects that it has only the code of, as its diagnostics would name them."""
        self.gaps: list[Gap] = []
        if side.checkout and side.checkout.scratch and side.files("dbt"):
            self._complete_dbt_projects(side.checkout.folder, side.checkout.repository.top)

    def _complete_dbt_projects(self, copy: Path, top: Path) -> None:
        # Slow to import, and most projects have no use for it.
        from lineagekit.project.git.dbt_projects import lend_ignored_files, to_be_parsed

        side = self._side
        for path in side.files("dbt"):
            if folder := to_be_parsed(path, copy):
                self.unparsed.append(Path(os.path.relpath(path, side.root)).as_posix())
                if lend_ignored_files(folder, copy, top):
                    message = (
                        f"{side.text} lists other dbt packages, but was read with those that are installed. "
                        "To compare them too, pass a lineage.json that was built with its own."
                    )
                    self.gaps.append(Gap(side.present(folder.packages_path), "other-packages", message))
            elif not path.exists():
                raise not_committed(side.text.partition(":")[0], Path(os.path.relpath(path, copy)))

    def document(self, *, always_parse: bool) -> LineageDocument:
        side = self._side
        if self._is_absent:
            return LineageDocument(format_version=1, datasets=[])
        if is_saved(side.path):
            text = read_text(side.path, limit_mb=DOCUMENT_LIMIT_MB, shown_as=side.text)
            return parse_document(text, side.text)
        done = self._extract({ALWAYS_PARSE: "1"} if always_parse else {})
        if done.returncode not in (0, 1) or not done.stdout:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("error: ")
            raise LineageError(f"{side.text} could not be built: {said or f'exit code {done.returncode}.'}")
        document = parse_document(done.stdout, f"The build of {side.text}")
        for found in document.diagnostics:
            if found.code == "unreadable-file" and found.file in self.unparsed:
                raise LineageError(f"{side.text} could not be built: {found.message}")
        return document

    def _extract(self, variables: dict[str, str]) -> subprocess.CompletedProcess[bytes]:
        side = self._side
        command = [sys.executable, "-P", "-B", "-m", "lineagekit", "extract", "--format", "json"]
        command += ["--dialect", self._dialect] if self._dialect else []
        with TemporaryDirectory(prefix="lineagekit-") as scratch:
            if self._left_out:
                variables = variables | {LEFT_OUT: str(Path(scratch, "left-out.json"))}
                Path(variables[LEFT_OUT]).write_text(json.dumps(self._left_out), encoding="ascii")
            return subprocess.run(
                [*command, "--", "." if side.path.is_dir() else side.path.name],
                cwd=side.path if side.path.is_dir() else side.path.parent,
                env={**os.environ, **variables, "PYTHONPATH": os.pathsep.join(map(str, _import_path(side)))},
                stdin=None if side.text == PIPE else subprocess.DEVNULL,
                capture_output=True,
            )


def _import_path(side: Side) -> list[Path]:
    """Code that is importable from the working tree, as by `pip install -e`, must come from the copy."""
    inherited = [
        Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
    ]
    if side.checkout is None or side.checkout.scratch is None:
        return inherited
    ours, top = Path(__file__).resolve().parents[3], side.checkout.repository.top
    folders = [Path(entry).resolve() for entry in sys.path if entry]
    inside = [folder.relative_to(top) for folder in folders if folder.is_relative_to(top) and folder != ours]
    return [*(then for now in inside if (then := side.checkout.folder / now).is_dir()), *inherited]
