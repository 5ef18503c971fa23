"""`lineagekit verify`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.cli.options import Dialect, OnePath

if TYPE_CHECKING:
    from lineagekit.model.graph import LineageGraph
    from lineagekit.project.build import Build


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def register(app: typer.Typer) -> None:
    app.command()(verify)


def verify(
    path: OnePath = None,
    saved: Annotated[
        Path | None,
        typer.Option("--graph", metavar="FILE", help="Test this saved lineage.json, not a fresh graph."),
    ] = None,
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", metavar="NAME", help="Only the steps that write it. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Another seed gives other tables.")] = 0,
    format_: Annotated[
        Format, typer.Option("--format", "-f", case_sensitive=False, help="What to print.")
    ] = Format.TABLE,
    edges: Annotated[bool, typer.Option("--edges", help="List every edge, also those observed.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit 1 if a step could not be tested.")
    ] = False,
    dialect: Dialect = None,
) -> None:
    """Test the lineage by running each step on generated data.

    It changes one input column at a time, and exits 1 if an output changes where the graph has no edge.

    \b
    Examples:
      lineagekit verify
      lineagekit verify --dataset mart.scores --edges
      lineagekit verify --graph lineage/lineage.json --format json
    """
    from lineagekit.cli.printing import (
        has_findings,
        print_lines,
        print_result,
        report_diagnostics,
        track,
    )
    from lineagekit.export.escaping import printable
    from lineagekit.runtime.verify import verifier
    from lineagekit.runtime.verify.terminal import verification_lines

    build, graph = _code_and_graph(path, saved, dialect)
    document = build.graph.to_document()
    only = {build.graph.find(name).dataset for name in datasets or ()}
    report_diagnostics(document, build.root)
    found = verifier.verify(build, graph, only=only, seed=seed, track=track)
    if format_ is Format.JSON:
        print_result(found.model_dump_json(indent=2) + "\n")
    else:
        print_lines(map(printable, verification_lines(found, every_edge=edges)))
    is_whole = bool(found.steps) and all(step.status == "run" for step in found.steps)
    has_tested_nothing = not found.summary.steps_run
    if found.breaches or has_tested_nothing or has_findings(document) or (strict and not is_whole):
        raise typer.Exit(1)


def _code_and_graph(
    path: str | None, saved: Path | None, dialect: str | None
) -> "tuple[Build, LineageGraph]":
    from lineagekit.cli.loading import load_build
    from lineagekit.cli.printing import track
    from lineagekit.model.document import LineageDocument
    from lineagekit.model.graph import LineageGraph
    from lineagekit.project.loading import load
    from lineagekit.runtime.verify.saved_graphs import project_of, with_catalog

    # Each statement is run by itself, so temporary tables stay even where the project folds them away.
    build = load_build([path], dialect) if path == "-" else load([path] if path else [], dialect, track=track)
    graph = LineageGraph.from_document(LineageDocument.load(saved)) if saved else build.graph
    if path and Path(path).is_file() and build.graph.steps and not build.steps:
        root = project_of(Path(path), build.graph)
        build = load([str(root)], dialect, track=track) if root else with_catalog(build)
    return build, graph
