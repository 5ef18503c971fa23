"""`lineagekit upstream` and `lineagekit downstream`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.cli.options import Dialect, FoldTemporary, Paths

if TYPE_CHECKING:
    from lineagekit.model.edges import Direction

WalkFormat = StrEnum("WalkFormat", "tree json")

_SUMMARIES: "dict[Direction, str]" = {
    "upstream": "Show where a column or dataset comes from.",
    "downstream": "Show what is made from a column or dataset.",
}


def register(app: typer.Typer) -> None:
    for direction, summary in _SUMMARIES.items():
        examples = ("mart.revenue.total", "mart.revenue.total --rows", "mart.revenue lineage.json --depth 2")
        lines = "".join(f"\n  lineagekit {direction} {example}" for example in examples)
        _register(app, direction, f"{summary}\n\n\b\nExamples:{lines}")


def _register(app: typer.Typer, direction: "Direction", help_text: str) -> None:
    @app.command(direction, help=help_text)
    def walk(
        name: Annotated[
            str, typer.Argument(metavar="NAME[.COLUMN]", help="A dataset, or one of its columns.")
        ],
        paths: Paths = None,
        rows: Annotated[
            bool, typer.Option("--rows", help="Follow filters, joins, groupings and sorts too.")
        ] = False,
        depth: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after N hops.")] = None,
        format_: Annotated[
            WalkFormat, typer.Option("--format", "-f", case_sensitive=False, help="What to print.")
        ] = WalkFormat.tree,
        dialect: Dialect = None,
        fold_temporary: FoldTemporary = False,
    ) -> None:
        import json
        from dataclasses import asdict

        from lineagekit.cli.loading import load_document
        from lineagekit.cli.printing import has_findings, print_lines, print_result, report_diagnostics
        from lineagekit.cli.tree import exposure_lines, tree_lines

        built, document = load_document(paths, dialect, fold_temporary, None)
        try:
            start = built.graph.find(name)
            hops = built.graph.hops(start, direction, rows=rows, depth=depth)
            is_downstream = direction == "downstream"
            exposures = (
                built.graph.downstream_exposures(start, rows=rows, depth=depth) if is_downstream else []
            )
            if format_ == WalkFormat.tree:
                print_lines(tree_lines(built.graph, start, hops, direction))
                print_lines(exposure_lines(exposures))
            else:
                edges = [
                    asdict(h) | {"source": h.source._asdict(), "target": h.target._asdict()} for h in hops
                ]
                readers = {"exposures": [exposure.name for exposure in exposures]} if exposures else {}
                walked = {"start": start._asdict(), "hops": edges, **readers}
                print_result([json.dumps(walked, indent=2), "\n"])
        finally:
            # A file that could not be read may be why the name is not found.
            report_diagnostics(document, built.root)
        if has_findings(document):
            raise typer.Exit(1)
