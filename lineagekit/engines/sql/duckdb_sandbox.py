"""A DuckDB in memory that can reach no file and no network, for running a project's own SQL."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@contextmanager
def duckdb_sandbox(
    *, integer_division: bool, limits: Mapping[str, str | int] | None = None
) -> Iterator["DuckDBPyConnection"]:
    """A connection whose settings are locked. `limits` holds more of them, such as `memory_limit`."""
    import duckdb

    with TemporaryDirectory(prefix="lineagekit-") as spill:
        settings: dict[str, str | bool] = {
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
        with duckdb.connect(config={**settings, **(limits or {})}) as connection:
            # Among the settings of `connect`, this would keep the spill folder from being set.
            connection.execute("SET enable_external_access = false; SET TimeZone = 'UTC'")
            connection.execute(f"SET integer_division = {integer_division}")
            connection.execute("SET lock_configuration = true")
            yield connection
