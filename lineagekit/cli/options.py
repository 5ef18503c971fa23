"""The arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.export.formats import EXPORTERS

_PATH_HELP = "A project, a folder of SQL, a file, `-`, a dbt manifest or a lineage.json. [default: .]"

Paths = Annotated[list[str] | None, typer.Argument(metavar="PATH", help=_PATH_HELP, show_default=False)]
OnePath = Annotated[str | None, typer.Argument(metavar="PATH", help=_PATH_HELP, show_default=False)]
Dialect = Annotated[
    str | None, typer.Option("--dialect", metavar="NAME", help="The SQL dialect, in place of the project's.")
]
FoldTemporary = Annotated[
    bool, typer.Option("--fold-temporary", help="Leave temporary tables out, joining the hops through them.")
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Exit 1 on anything not exact, unless `allow` lists its code.")
]
Results = Annotated[
    Path | None,
    typer.Option("--results", metavar="FILE", help="Outcomes saved by `check`, or dbt's run_results.json."),
]
Templates = Annotated[
    Path | None,
    typer.Option("--templates", metavar="DIR", help="Templates to use in place of the built-in ones."),
]
Select = Annotated[
    list[str] | None,
    typer.Option(
        "--select", "-s", metavar="SELECTOR", help="Only these datasets, as in dbt: +mart.orders, tag:pii."
    ),
]
Exclude = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="SELECTOR", help="Not these datasets.")
]
AllDiagnostics = Annotated[
    bool,
    typer.Option("--all-diagnostics", help="Print every diagnostic of the project, each on its own line."),
]

if TYPE_CHECKING:
    FormatName = StrEnum
else:
    FormatName = StrEnum("FormatName", ["table", *EXPORTERS])
TABLE, JSON = FormatName("table"), FormatName("json")
Format = Annotated[FormatName, typer.Option("--format", "-f", case_sensitive=False, help="What to print.")]
