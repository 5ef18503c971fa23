"""The formats that a project may hold. A new one is a `FormatReader` and an entry here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lineagekit.project.formats.sqlmesh.finding import python_models_under, take_own_files
from lineagekit.project.inventory import DBT_PROJECT, PULLED_SCHEMAS, Inventory, sql_files_under


@dataclass(frozen=True)
class Format:
    name: str
    """Its key in `Inventory.files`."""
    reader: str
    """Its `FormatReader`, as `module:Class` in this package. It is imported only if it has work."""
    suffixes: tuple[str, ...] = ()
    """A file that is named on the command line is of this format if it ends so."""
    in_project: Callable[[Inventory], Iterable[Path]] = lambda inventory: ()
    """Its files, where the whole project is read."""
    in_folder: Callable[[Inventory, Path], Iterable[Path]] = lambda inventory, folder: ()
    """Its files, where one folder is named."""
    has_other_work: Callable[[Inventory], bool] = lambda inventory: False
    """Whether there is something to read that is not among its files."""
    is_context: bool = False
    """The project's files of this format are read even if only some other files are named."""
    has_datasets: bool = True
    """False if these files alone would give an empty graph."""
    takes_over: Callable[[Inventory], None] = lambda inventory: None
    """Moves to it the files that were found for other formats, and whose content shows them to be its own."""


def _setting(key: str) -> Callable[[Inventory], list[Path]]:
    """The files that the patterns under `key` in the settings match."""
    return lambda inventory: inventory.matching(key, getattr(inventory.settings, key))


def _schemas(inventory: Inventory) -> list[Path]:
    listed, pulled = _setting("schemas")(inventory), inventory.root / PULLED_SCHEMAS
    return [pulled, *listed] if pulled.is_file() and pulled not in listed else listed


def _dbt(inventory: Inventory) -> list[Path]:
    listed = inventory.settings.dbt
    if listed or (inventory.root / DBT_PROJECT).is_file():
        return [inventory.root / (listed or DBT_PROJECT)]
    return []


def _sql(inventory: Inventory) -> list[Path]:
    groups = inventory.settings.sql
    if groups is None:
        # The SQL files of a dbt project are templates, which only its own reader can fill.
        return [] if _dbt(inventory) else _sql_under(inventory, inventory.root)
    return [path for group in groups for path in inventory.matching("sql", group.files)]


def _sql_under(inventory: Inventory, folder: Path) -> list[Path]:
    return inventory.included(sql_files_under(folder))


def _sqlmesh_python(inventory: Inventory) -> list[Path]:
    return python_models_under(inventory, inventory.root) if inventory.settings.sql is None else []


def _python_under(inventory: Inventory, folder: Path) -> list[Path]:
    return [path for path in _setting("polars")(inventory) if path.is_relative_to(folder)]


def _lists_python(inventory: Inventory) -> bool:
    settings = inventory.settings
    is_listed = bool(settings.scripts) or any(said.function for said in settings.datasets.values())
    may_be_asked = inventory.asked is None or any(map(Path.is_dir, inventory.asked))
    return is_listed and may_be_asked


def _has_piped_sql(inventory: Inventory) -> bool:
    return inventory.piped_sql is not None


FORMATS = (
    Format("schemas", "schemas:SchemaFiles", (".csv",), _schemas, is_context=True, has_datasets=False),
    Format("contracts", "contracts:ContractFiles", (".yaml", ".yml"), _setting("contracts"), is_context=True),
    Format("sql", "sql.files:SqlFiles", (".sql",), _sql, _sql_under, _has_piped_sql),
    Format(
        "python",
        "python.reader:PythonCode",
        (".py", ".ipynb"),
        _setting("polars"),
        _python_under,
        _lists_python,
    ),
    Format("plans", "plans:SavedPlans", (".txt", ".plan", ".explain")),
    Format("dbt", "dbt.reader:DbtProjects", (".json",), _dbt),
    Format(
        "sqlmesh",
        "sqlmesh.reader:SqlMeshProjects",
        in_project=_sqlmesh_python,
        in_folder=python_models_under,
        takes_over=take_own_files,
    ),
    Format("traces", "traces:SavedTraces", (), _setting("traces")),
)
"""Tasks that do not need each other are read in this order."""


def format_of(path: Path) -> Format:
    """SQL goes by many suffixes, so a file that no other format claims is taken for it."""
    by_suffix = {suffix: format_ for format_ in FORMATS for suffix in format_.suffixes}
    return by_suffix.get(path.suffix.lower(), by_suffix[".sql"])


def has_work(format_: Format, inventory: Inventory) -> bool:
    return bool(inventory.files[format_.name]) or format_.has_other_work(inventory)
