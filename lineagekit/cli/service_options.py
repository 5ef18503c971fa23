"""What `serve` and `token` share."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.model.errors import LineageError

if TYPE_CHECKING:
    from lineagekit.service.database import Database

DATABASE = "lineagekit.db"

DatabaseUrl = Annotated[
    str,
    typer.Option(
        "--database",
        metavar="URL",
        envvar="LINEAGEKIT_DATABASE",
        help="A SQLite file, or postgresql://user@host/database.",
    ),
]
ProjectName = Annotated[
    str | None,
    typer.Option(
        "--project", metavar="NAME", help="The project's name in the service. [default: its `name`]"
    ),
]


def open_database(address: str, *, must_exist: bool = False) -> "Database":
    if not all(map(find_spec, ("alembic", "fastapi", "sqlalchemy", "uvicorn"))):
        raise LineageError(
            'The service needs the `serve` extra. In the checkout, run: pip install ".[serve]"'
        )
    from lineagekit.service.database import Database

    return Database(address, must_exist=must_exist)
