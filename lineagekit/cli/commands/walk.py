"""`lineagekit upstream` and `lineagekit downstream`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.cli.options import AllDiagnostics, Dialect, FoldTemporary, Paths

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
        all_diagnostics: AllDiagnostics = False,
    ) -> None:
        import json
        from dataclasses import asdict

        from lineagekit.analysis.bearing import bearing_on
        from lineagekit.cli.loading import load_document
        from lineagekit.cli.narrowing import finish, looking_up
        from lineagekit.cli.printing import Answer, print_lines, print_result
        from lineagekit.cli.tree import exposure_lines, tree_lines

        built, document = load_document(paths, dialect, fold_temporary, None)
        with looking_up(built, document, every=all_diagnostics):
            start = built.graph.find(name)
        hops = built.graph.hops(start, direction, rows=rows, depth=depth)
        is_downstream = direction == "downstream"
        exposures = built.graph.downstream_exposures(start, rows=rows, depth=depth) if is_downstream else []
        if format_ == WalkFormat.tree:
            print_lines(tree_lines(built.graph, start, hops, direction))
            print_lines(exposure_lines(exposures))
        else:
            edges = [asdict(h) | {"source": h.source._asdict(), "target": h.target._asdict()} for h in hops]
            readers = {"exposures": [exposure.name for exposure in exposures]} if exposures else {}
            walked = {"start": start._asdict(), "hops": edges, **readers}
            print_result([json.dumps(walked, indent=2), "\n"])
        nodes = [start, *(end for hop in hops for end in (hop.source, hop.target))]
        if rows and not is_downstream:
            # Rows that are in doubt may have no row input to show for it.
            nodes += [node._replace(column=None) for node in nodes]
        finish(built, document, Answer(bearing_on(document, nodes, [direction])), every=all_diagnostics)
