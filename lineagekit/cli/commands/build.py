"""`lineagekit build`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.cli.options import Dialect, Exclude, FoldTemporary, Paths, Results, Select, Strict, Templates

if TYPE_CHECKING:
    from lineagekit.export.reports.docs_folder import Differences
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

    built, document = load_document(paths, dialect, fold_temporary, results)
    from lineagekit.export.reports import docs_folder
    from lineagekit.export.reports.docs_keeping import plan_update
    from lineagekit.export.reports.git_files import write_git_files
    from lineagekit.export.reports.source_links import no_address, source_addresses
    from lineagekit.project.formats.python.listing import unlisted_files

    templates = built.templates_folder(templates)
    answer = selected(built, document, select, exclude)
    shown = narrow(document, answer)
    refuse_to_narrow_docs(out, shown)
    update = plan_update(out, shown, _passed_over(built.inventory), templates)
    has_files = built.inventory and not built.is_joined
    address = source_addresses(built.root, out, built.settings.source_url) if has_files else no_address
    contents = docs_folder.folder_contents(update.document, templates, address)
    left_over = docs_folder.removable_files(out).difference(contents)
    if update.only is not None:
        contents, left_over = {name: contents[name] for name in sorted(update.only)}, set()
    if check:
        found = docs_folder.stale_files(out, track(list(contents.items()), "Checking"), left_over)
    else:
        docs_folder.refuse_to_overwrite(out, contents)
        for_git = write_git_files(out) if update.only is None else []
        found = docs_folder.synchronise(out, track(list(contents.items()), "Writing"), left_over)
        found.changed += for_git
    typer.echo(_outcome(out, found, check=check, is_partial=bool(update.kept)))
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
    fails_check = check and bool(found.changed or found.left_over or update.kept)
    if fails_check or has_findings(document, strict=strict, allow=built.settings.allow, answer=answer):
        raise typer.Exit(1)


def _outcome(out: Path, found: "Differences", *, check: bool, is_partial: bool) -> str:
    from lineagekit.export.reports.page_names import EXPLORER
    from lineagekit.model.wording import counted

    stale = [*found.changed, *found.left_over]
    if not stale and is_partial:
        return f"{out} {'cannot be checked in full' if check else 'is left as it was'}."
    if not stale:
        return f"{out} is up to date."
    if check:
        more = f", and {len(stale) - _MOST_LISTED:,} more" if len(stale) > _MOST_LISTED else ""
        return f"{out} is stale: {', '.join(stale[:_MOST_LISTED])}{more}. Run this again without --check."
    removed = f" and removed {counted(len(found.left_over), 'old page')}" if found.left_over else ""
    advice = f" Open {out / EXPLORER}" if (out / EXPLORER).exists() else ""
    return f"Wrote {counted(len(found.changed), 'file')}{removed}.{advice}"


def _passed_over(inventory: "Inventory | None") -> Callable[[str], bool] | None:
    if inventory is None or inventory.asked is None or inventory.files["dbt"]:
        return None
    return lambda file: not inventory.covers(file) and (inventory.root / file).exists()
