"""A walk up or down the graph as a tree for the terminal."""

from collections.abc import Iterator, Sequence
from typing import get_args

from typer import style

from lineagekit.cli.listing import doubt_label
from lineagekit.export.escaping import printable
from lineagekit.model.datasets import Exposure
from lineagekit.model.derivation import derivation_of, derivation_of_rows
from lineagekit.model.diagnostics import place
from lineagekit.model.edges import Direction, Hop, Node
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import RowKind

_WIDEST_INDENT = 160
Branches = dict[Node, dict[Node, list[Hop]]]


def tree_lines(graph: LineageGraph, start: Node, hops: Sequence[Hop], direction: Direction) -> Iterator[str]:
    branches = _branches(start, hops, direction)
    has_rows = any(hop.kind in get_args(RowKind) for hop in hops)
    shown: set[Node] = set()
    stack: list[tuple[Node, list[Hop], str, str]] = [(start, [], "", "")]
    while stack:
        node, leading, indent, fork = stack.pop()
        is_rows = node.column is None and start.column is not None
        name = style(printable(f"rows of {node}" if is_rows else str(node)), bold=node == start)
        kinds = ", ".join(dict.fromkeys(hop.kind for hop in leading if hop.kind != "reads"))
        line = f"{indent}{fork}{name}" + (f"  {style(kinds, fg='cyan')}" if kinds else "")
        if node in shown:
            yield line + (style("  (see above)", dim=True) if node in branches else "")
            continue
        shown.add(node)
        inner = (indent + {"": "", "└─ ": "   ", "├─ ": "│  "}[fork])[:_WIDEST_INDENT]
        steps = _steps(graph, node, has_rows=has_rows) if direction == "upstream" else []
        yield line + _details(graph, node)
        yield from (f"{inner}{'│' if node in branches else ' '}  {step}" for step in steps)
        for position, (child, edges) in enumerate(reversed(branches.get(node, {}).items())):
            stack.append((child, edges, inner, "├─ " if position else "└─ "))


def exposure_lines(exposures: Sequence[Exposure]) -> Iterator[str]:
    if exposures:
        yield ""
        yield style("Exposures", bold=True)
    for exposure in exposures:
        where = f"  {style(printable(exposure.file), dim=True)}" if exposure.file else ""
        yield f"  {printable(exposure.name)}{where}"


def _branches(start: Node, hops: Sequence[Hop], direction: Direction) -> Branches:
    """The nodes under each node, with the hops that lead to them."""
    branches: Branches = {}
    reached = {start: None}
    for hop in hops:
        near, far = (hop.target, hop.source) if direction == "upstream" else (hop.source, hop.target)
        if near not in reached:
            # A walk with row inputs passes between a dataset's rows and its columns without a hop.
            holder = next(node for node in reversed(reached) if node.dataset == near.dataset)
            branches.setdefault(holder, {})[near] = []
        branches.setdefault(near, {}).setdefault(far, []).append(hop)
        reached.update({near: None, far: None})
    return branches


def _steps(graph: LineageGraph, node: Node, *, has_rows: bool) -> list[str]:
    """How a column is worked out, if one line does not say it; or the conditions on a dataset's rows."""
    dataset = graph.datasets[node.dataset]
    column = dataset.column(node.column) if node.column is not None else None
    if column and column.formulas:
        derivation = derivation_of(dataset, column)
    elif node.column is None and has_rows:
        derivation = derivation_of_rows(dataset)
    else:
        return []
    formulas = derivation.spelt_out()
    if column and column.expression and len(derivation.last) == 1 and not derivation.last[0].operands:
        formulas.pop()  # The column's own line has it.
    lines = []
    for formula in formulas:
        where = [place(formula.file, formula.line), formula.within and f"in {formula.within}"]
        lines.append(
            f"{printable(formula.text)}  {style(printable(', '.join(filter(None, where))), dim=True)}"
        )
    return lines


def _details(graph: LineageGraph, node: Node) -> str:
    dataset = graph.datasets[node.dataset]
    column = dataset.column(node.column) if node.column is not None else None
    certainty: str
    if column is None and node.column is not None:
        return doubt_label("missing")
    if column is None:
        file, line, expression, certainty = dataset.file, dataset.line, None, dataset.row_confidence
    else:
        file, line, expression, certainty = column.file, column.line, column.expression, column.certainty
    # The expression of a column with several branches leaves out those that copy.
    is_whole = column is not None and len(column.formulas) <= 1
    text = f"  = {printable('; '.join(expression.splitlines()))}" if expression and is_whole else ""
    where = f"  {style(printable(place(file, line)), dim=True)}" if file else ""
    masks = "".join(f"  masks {printable(tag.name)}" for tag in column.masked) if column else ""
    return text + where + masks + doubt_label(certainty)
