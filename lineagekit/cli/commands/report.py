"""`lineagekit report`."""

from collections.abc import Callable
from enum import StrEnum
from inspect import Parameter, Signature, signature
from pkgutil import resolve_name
from typing import Annotated, NamedTuple

import typer

from lineagekit.cli.options import (
    AllDiagnostics,
    Dialect,
    Exclude,
    FoldTemporary,
    Paths,
    Results,
    Select,
    Templates,
)

ReportFormat = StrEnum("ReportFormat", "markdown csv")
Format = Annotated[ReportFormat, typer.Option("--format", "-f", case_sensitive=False, help="What to print.")]


class _Kind(NamedTuple):
    maker: str
    """Its function in `export/answers/`, which is imported only if it is used."""
    summary: str
    example: str = ""
    """A name, for a kind that takes one."""


_KINDS = {
    "column": _Kind(
        "column:column_report", "One column, from its sources to its readers.", "mart.sales.total"
    ),
    "pii": _Kind("personal:personal_report", "Where personal data goes, and where it is masked."),
    "owner": _Kind("dependencies:owner_report", "What an owner depends on.", "finance"),
    "exposure": _Kind("dependencies:exposure_report", "What an exposure depends on.", "sales_dashboard"),
    "unused": _Kind("unused:unused_report", "The columns that nothing reads."),
    "inexact": _Kind("inexact:inexact_report", "What is not exact, and which cure fixes the most."),
}


def register(app: typer.Typer) -> None:
    report_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for name, kind in _KINDS.items():
        command = f"lineagekit report {name} {kind.example}".strip()
        examples = f"  {command} > {name}.md\n  {command} --select path:models/marts --format csv"
        report_app.command(name, help=f"{kind.summary}\n\n\b\nExamples:\n{examples}")(_command(kind))
    app.add_typer(report_app, name="report", help="Answer one question, in Markdown or CSV.")


def _command(kind: _Kind) -> Callable[..., None]:
    def report(
        *,
        name: Annotated[str, typer.Argument(metavar="NAME", help=f"Such as {kind.example}.")] = "",
        paths: Paths = None,
        format_: Format = ReportFormat.markdown,
        select: Select = None,
        exclude: Exclude = None,
        dialect: Dialect = None,
        fold_temporary: FoldTemporary = False,
        results: Results = None,
        templates: Templates = None,
        all_diagnostics: AllDiagnostics = False,
    ) -> None:
        from lineagekit.analysis.selection.narrowed import is_narrowed
        from lineagekit.cli.loading import load_document
        from lineagekit.cli.narrowing import finish, looking_up, selected
        from lineagekit.cli.printing import Answer, print_result
        from lineagekit.export.answers.report import Subject
        from lineagekit.model.graph import LineageGraph
        from lineagekit.project.parts import is_a_part, without_the_rest

        built, document = load_document(paths, dialect, fold_temporary, results)
        document = without_the_rest(document, built.inventory)
        selection = selected(built, document, select, exclude, every=all_diagnostics)
        names = selection.selected if selection else None
        graph = LineageGraph.from_document(document)
        lacks_files = is_a_part(built.inventory) or is_narrowed(document)
        subject = Subject(document, graph, names or graph.datasets.keys(), lacks_files)
        make = resolve_name(f"lineagekit.export.answers.{kind.maker}")
        with looking_up(built, document, every=all_diagnostics):
            found = make(subject, name) if kind.example else make(subject)
        is_csv = format_ == ReportFormat.csv
        print_result(found.csv() if is_csv else found.markdown(subject, built.templates_folder(templates)))
        rest = [each for each in document.diagnostics if each not in found.stated]
        document = document.model_copy(update={"diagnostics": rest})
        finish(built, document, Answer(found.diagnostics, names), every=all_diagnostics)

    # Typer reads the arguments from the signature, and the kinds differ only in whether they need a name.
    name, *others = signature(report).parameters.values()
    required = [name.replace(default=Parameter.empty)] if kind.example else []
    report.__signature__ = Signature([*required, *others])  # type: ignore[attr-defined]
    return report
