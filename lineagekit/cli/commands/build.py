"""`lineagekit build`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.cli.options import Dialect, Exclude, FoldTemporary, Paths, Results, Select, Strict, Templates

if TYPE_CHECKING:
    from lineagekit.project.inventory import Inventory

_MOST_LISTED = 20
_MOST_UNREAD = 5
_HOW_TO_LIST = (
    "List it under `scripts`, `polars` or `exclude` in lineagekit.toml. `lineagekit init` writes a first one."
)


def register(app: typer.Typer) -> None:
    app.command()(build)


def build(
    paths: Paths = None,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")] = Path(
        "lineage"
    ),
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit 1 if DIR is stale.")] = False,
    select: Select = None,
    exclude: Exclude = None,
    strict: Strict = False,
    dialect: Dialect = None,
    fold_temporary: FoldTemporary = False,
    results: Results = None,
    templates: Templates = None,
) -> None:
    """Write the lineage docs, the explorer and lineage.json.

    \b
    Examples:
      lineagekit build --out docs/lineage
      lineagekit build sql/ --dialect snowflake --out docs/lineage
      lineagekit build --out docs/lineage --check --strict
    """
    from lineagekit.cli.loading import load_document
    from lineagekit.cli.narrowing import narrow, refuse_to_narrow_docs, selected
    from lineagekit.cli.printing import has_findings, report_diagnostics, track
    from lineagekit.export.escaping import printable
    from lineagekit.model.wording import counted

    built, document = load_document(paths, dialect, fold_temporary, results)
    from lineagekit.export.reports.docs_folder import (
        folder_contents,
        own_pages,
        refuse_to_overwrite,
        synchronise,
    )
    from lineagekit.export.reports.docs_keeping import plan_update
    from lineagekit.project.formats.python.listing import unlisted_files

    answer = selected(built, document, select, exclude)
    shown = narrow(document, answer)
    refuse_to_narrow_docs(out, shown)
    update = plan_update(out, shown, _passed_over(built.inventory))
    contents = folder_contents(update.document, built.templates_folder(templates))
    left_over = set(own_pages(out)).difference(contents)
    if update.only is not None:
        contents, left_over = {name: contents[name] for name in sorted(update.only)}, set()
    if not check:
        refuse_to_overwrite(out, contents)
    found = synchronise(
        out, track(list(contents.items()), "Checking" if check else "Writing"), left_over, write=not check
    )
    stale = [*found.changed, *found.left_over]
    if not stale and update.kept:
        typer.echo(f"{out} {'cannot be checked in full' if check else 'is left as it was'}.")
    elif not stale:
        typer.echo(f"{out} is up to date.")
    elif check:
        more = f", and {len(stale) - _MOST_LISTED:,} more" if len(stale) > _MOST_LISTED else ""
        typer.echo(
            f"{out} is stale: {', '.join(stale[:_MOST_LISTED])}{more}. Run this again without --check."
        )
    else:
        removed = f" and removed {counted(len(found.left_over), 'old page')}" if found.left_over else ""
        typer.echo(f"Wrote {counted(len(found.changed), 'file')}{removed}. Open {out / 'index.html'}")
    for sentence in update.kept:
        typer.echo(printable(sentence))
    if built.inventory and (unread := unlisted_files(built.inventory, built.graph)):
        more = f" and {len(unread) - _MOST_UNREAD:,} more" if len(unread) > _MOST_UNREAD else ""
        typer.echo(
            printable(
                f"Polars code that was not run: {', '.join(unread[:_MOST_UNREAD])}{more}. {_HOW_TO_LIST}"
            ),
            err=True,
        )
    report_diagnostics(document, built.root, answer=answer)
    fails_check = check and bool(stale or update.kept)
    if fails_check or has_findings(document, strict=strict, allow=built.settings.allow, answer=answer):
        raise typer.Exit(1)


def _passed_over(inventory: "Inventory | None") -> Callable[[str], bool] | None:
    if inventory is None or inventory.asked is None or inventory.files["dbt"]:
        return None
    return lambda file: not inventory.covers(file) and (inventory.root / file).exists()
