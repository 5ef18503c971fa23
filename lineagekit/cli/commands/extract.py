"""`lineagekit extract`."""

from functools import partial

import typer

from lineagekit.cli.options import (
    TABLE,
    AllDiagnostics,
    Dialect,
    Exclude,
    FoldTemporary,
    Format,
    Paths,
    Results,
    Select,
    Strict,
    Templates,
)

_CATALOGS = ("openmetadata", "openlineage")


def register(app: typer.Typer) -> None:
    app.command()(extract)


def extract(
    paths: Paths = None,
    format_: Format = TABLE,
    select: Select = None,
    exclude: Exclude = None,
    strict: Strict = False,
    dialect: Dialect = None,
    fold_temporary: FoldTemporary = False,
    results: Results = None,
    templates: Templates = None,
    all_diagnostics: AllDiagnostics = False,
) -> None:
    """Print the lineage in one format.

    \b
    Examples:
      lineagekit extract query.sql --dialect postgres
      lineagekit extract --format json > lineage.json
      lineagekit extract --select +mart.orders --format mermaid
      echo "SELECT a + b AS total FROM t" | lineagekit extract -
    """
    from lineagekit.cli.formats import print_document
    from lineagekit.cli.loading import load_document
    from lineagekit.cli.narrowing import finish, narrow, part_within_the_whole, selected
    from lineagekit.project.parts import without_the_rest

    built, document = load_document(paths, dialect, fold_temporary, results)
    document = without_the_rest(document, built.inventory)
    answer = selected(built, document, select, exclude, every=all_diagnostics)
    load_whole = partial(load_document, [str(built.root)], dialect, fold_temporary, results)
    if answer is None and (better := part_within_the_whole(built, document, load_whole)):
        built, document, answer = better
    shown = narrow(document, answer, for_a_catalog=format_ in _CATALOGS)
    print_document(shown, format_, built.templates_folder(templates))
    finish(built, document, answer, every=all_diagnostics, strict=strict)
