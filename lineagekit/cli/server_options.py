"""The options of every command that talks to a server."""

from pathlib import Path
from typing import Annotated

import typer

Url = Annotated[
    str,
    typer.Option("--url", metavar="URL", help="The server. The token comes from LINEAGEKIT_TOKEN."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print what would be done, and write nothing.")]
CaFile = Annotated[
    Path | None,
    typer.Option("--ca-file", metavar="FILE", help="The PEM file of a private CA to trust."),
]
Timeout = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", min=0.01, help="How long to wait for each answer.")
]
Results = Annotated[
    Path | None,
    typer.Option("--results", metavar="FILE", help="Also send these results of `lineagekit check`."),
]
Jobs = Annotated[
    int, typer.Option("--jobs", metavar="N", min=1, max=32, help="How many requests to send at once.")
]
StorageService = Annotated[
    str | None,
    typer.Option("--storage-service", metavar="NAME", help="The storage service that holds the files."),
]

# The client's own defaults, repeated so that `--help` need not import it.
TIMEOUT = 30.0
JOBS = 4
PullOut = Annotated[
    Path | None,
    typer.Option(
        "--out", "-o", metavar="FILE", help="[default: lineagekit.schemas.yaml, which every build reads]"
    ),
]
