"""`lineagekit extract`."""

import typer

from lineagekit.cli.options import (
    TABLE,
    Dialect,
    FoldTemporary,
    Format,
    Paths,
    Results,
    Strict,
    Templates,
)


def register(app: typer.Typer) -> None:
    app.command()(extract)


def extract(
    paths: Paths = None,
    format_: Format = TABLE,
    strict: Strict = False,
    dialect: Dialect = None,
    fold_temporary: FoldTemporary = False,
    results: Results = None,
    templates: Templates = None,
) -> None:
    """Print the lineage in one format.

    \b
    Examples:
      lineagekit extract query.sql --dialect postgres
      lineagekit extract --format json > lineage.json
      echo "SELECT a + b AS total FROM t" | lineagekit extract -
    """
    from lineagekit.cli.formats import print_document
    from lineagekit.cli.loading import load_document
    from lineagekit.cli.printing import has_findings, report_diagnostics

    built, document = load_document(paths, dialect, fold_temporary, results)
    print_document(document, format_, built.templates_folder(templates))
    report_diagnostics(document, built.root)
    if has_findings(document, strict=strict, allow=built.settings.allow):
        raise typer.Exit(1)
