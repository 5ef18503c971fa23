"""The target that dbt builds for: that of the user's profile, or a made-up one that leads nowhere."""

import os
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from lineagekit.model.secrets.text import is_secret_name
from lineagekit.project.formats.dbt.parse.folder import DbtFolder, filled, read_dbt_yaml
from lineagekit.project.formats.dbt.parse.variables import variable_in

PROFILES = "profiles.yml"
_DATABASE_KEYS = ("database", "dbname", "project", "catalog")
_DIALECTS = {
    "sqlserver": "tsql",
    "synapse": "tsql",
    "glue": "spark",
    "alloydb": "postgres",
    "vertica": "postgres",
}
_ADAPTERS = {"tsql": "sqlserver", "presto": "trino", "spark2": "spark"}

_NOWHERE = "nowhere.invalid"
_LOGIN = {"host": _NOWHERE, "port": 1, "user": "nobody", "password": "none"}
_ODBC = {"driver": "none", "server": _NOWHERE}
_REQUIRED: dict[str, dict[str, Any]] = {
    "athena": {"s3_staging_dir": "s3://none", "region_name": "none"},
    "bigquery": {"method": "oauth"},
    "databricks": {"host": _NOWHERE, "http_path": "none", "token": "none"},
    "duckdb": {},
    "snowflake": {"account": "none", "user": "nobody", "password": "none", "warehouse": "none"},
    "spark": {"method": "session", "host": _NOWHERE},
    "trino": {"method": "none", "host": _NOWHERE, "port": 1, "user": "nobody"},
    **dict.fromkeys(["fabric", "sqlserver", "synapse"], _ODBC),
}
"""What each adapter demands of a profile, beside its names. Any other is given a login."""
_WITHOUT_DATABASES = ("clickhouse", "doris", "hive", "mysql", "spark", "starrocks")


def dialect_of(adapter: str | None) -> str | None:
    return _DIALECTS.get(adapter or "", adapter)


class FromEnvironment(NamedTuple):
    """A setting of a target that is made of a variable."""

    variable: str
    value: str


@dataclass(frozen=True)
class Profile:
    name: str
    target: str
    output: dict[str, Any]
    """The target's settings, with no secrets."""
    file: Path | None = None
    """None if it is made up."""
    variables: dict[str, str] = field(default_factory=dict)
    """For each setting that is made of a variable of the environment, that variable."""

    @property
    def as_target(self) -> dict[str, Any]:
        """What a model knows as `target`. Adapters have several names for a database and a schema."""
        output = self.output
        database = next((output[key] for key in _DATABASE_KEYS if output.get(key)), None)
        schema = output.get("schema") or output.get("dataset")
        if output.get("type") == "duckdb":
            file = str(output.get("path", "memory")).partition("?")[0]
            database, schema = database or PurePath(file.strip(":").rpartition(":")[2]).stem, schema or "main"
        names = dict.fromkeys(_DATABASE_KEYS, database) | {"schema": schema, "dataset": schema}
        own = {"name": self.target, "target_name": self.target, "profile_name": self.name}
        hidden = {key: FromEnvironment(name, output[key]) for key, name in self.variables.items()}
        return {"threads": 1, **output, **hidden, **names, **own, "type": output.get("type")}

    @property
    def as_file(self) -> dict[str, Any]:
        return {self.name: {"target": self.target, "outputs": {self.target: self.output}}}


def users_profile(folder: DbtFolder, target: str | None = None) -> Profile | None:
    """The project's profile, if it is in the one file that dbt would look in."""
    chosen = os.environ.get("DBT_PROFILES_DIR")
    places = [folder.path / chosen] if chosen else [folder.path, Path("~/.dbt").expanduser()]
    file = next((place / PROFILES for place in places if (place / PROFILES).is_file()), None)
    profile = read_dbt_yaml(file).get(folder.profile) if file else None
    if not isinstance(profile, dict) or not isinstance(profile.get("outputs"), dict):
        return None
    target = (
        target or os.environ.get("DBT_TARGET") or filled(profile.get("target", "default"), folder.given_vars)
    )
    output = profile["outputs"].get(target)
    stated = output.items() if isinstance(output, dict) else ()
    shown = {key: filled(value, folder.given_vars) for key, value in stated if not is_secret_name(str(key))}
    variables = {key: name for key, value in stated if key in shown and (name := variable_in(value))}
    return Profile(folder.profile, str(target), shown, file, variables)


def made_up_profile(
    name: str, dialect: str, database: str, schema: str | None, target: str | None = None
) -> Profile:
    """Its target is `prod`, as the lineage that people ask for is that of production."""
    adapter = _ADAPTERS.get(dialect, dialect)
    output = {"type": adapter, **_REQUIRED.get(adapter, _LOGIN)}
    output["schema"] = schema or ("main" if adapter == "duckdb" else "public")
    if adapter == "duckdb":
        output["path"] = f"{database}.duckdb"
    elif adapter not in _WITHOUT_DATABASES:
        output["database"] = database
    return Profile(name, target or os.environ.get("DBT_TARGET") or "prod", output)
