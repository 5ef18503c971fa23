"""Building the `PATH`s of a command line. The readers load late, so that a worker can start meanwhile."""

import sys
from pathlib import Path

from lineagekit.cli.printing import track
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import decoded, with_plain_line_ends
from lineagekit.model.io.files import MEGABYTE
from lineagekit.project.build import Build
from lineagekit.project.loading import folded, folded_if_set, load
from lineagekit.project.parts import true_of_a_part


def load_build(paths: list[str] | None, dialect: str | None = None, fold_temporary: bool = False) -> Build:
    paths = paths or []
    piped_sql = _standard_input() if "-" in paths else None
    built = load([path for path in paths if path != "-"], dialect, piped_sql=piped_sql, track=track)
    built.graph = folded(built.graph) if fold_temporary else folded_if_set(built)
    return built


def load_document(
    paths: list[str] | None, dialect: str | None, fold_temporary: bool, results: Path | None
) -> tuple[Build, LineageDocument]:
    built = load_build(paths, dialect, fold_temporary)
    if results:
        from lineagekit.project.annotate.contracts import attach_results
        from lineagekit.project.annotate.results import results_for

        attach_results(built.graph, results_for(built.graph, results))
        built.graph.diagnostics = true_of_a_part(built.graph, built.inventory)
    return built, built.graph.to_document()


def _standard_input() -> str:
    from lineagekit.project.formats.sql.files import SQL_LIMIT_MB

    piped = sys.stdin.buffer.read(SQL_LIMIT_MB * MEGABYTE + 1)
    if len(piped) > SQL_LIMIT_MB * MEGABYTE:
        raise LineageError(f"Standard input is over the limit of {SQL_LIMIT_MB} MB. Split it into files.")
    return with_plain_line_ends(decoded(piped, "Standard input"))
