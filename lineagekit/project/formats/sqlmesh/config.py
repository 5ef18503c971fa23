"""The little of SQLMesh's config that bears on lineage. Of a connection, only its database's name is kept."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.io.yaml_files import SIZE_LIMIT_MB, parse_yaml
from lineagekit.project.formats.sqlmesh.finding import CONFIG_FILES, is_configured
from lineagekit.project.formats.sqlmesh.python.source import Module, Modules, last_name
from lineagekit.project.formats.sqlmesh.python.values import Evaluator, Unset, from_environment
from lineagekit.project.formats.sqlmesh.templates import TEMPLATE_FAULTS, fill
from lineagekit.project.inventory import Inventory

_UNSET = re.compile(r"__unset__(\w*?)__end__")


@dataclass(frozen=True)
class Gateway:
    name: str
    variables: Mapping[str, Any] = field(repr=False)
    """The project's, and then its own. The names are in lower case."""
    defaults: Mapping[str, Any]
    """The properties of a model that does not state them."""
    catalog: str | None
    """The one that a name with two parts is in."""


class Config:
    def __init__(self, modules: Modules, inventory: Inventory) -> None:
        values: dict[str, Any] = {}
        paths = [modules.folder / name for name in CONFIG_FILES] if is_configured(modules.folder) else []
        self.files = list(filter(Path.is_file, paths))
        for path in self.files:
            with inventory.reporting(path):
                if path.suffix == ".py":
                    values |= _of_python(modules.at(path))
                else:
                    values |= _mapping(read_templated_yaml(path, inventory.shown(path)))
        self.project = _text(values.get("project"))
        ignored = values.get("ignore_patterns")
        self.ignored = [text for text in ignored if _text(text)] if isinstance(ignored, list) else []
        gateways = _mapping(values.get("gateways"))
        if "connection" in gateways or not gateways:
            gateways = {"": {"connection": values.get("default_connection")} | gateways}
        self._gateways = {
            name: _gateway(name, _mapping(own), values, inventory.settings.vars)
            for name, own in gateways.items()
        }
        chosen = (_text(values.get("default_gateway")) or "").lower()
        self.default_gateway = self._gateways.get(chosen) or next(iter(self._gateways.values()))

    def gateway(self, name: str) -> Gateway:
        return self._gateways.get(name.lower(), self.default_gateway)


def _gateway(name: str, own: dict[str, Any], project: dict[str, Any], settings: Mapping[str, Any]) -> Gateway:
    variables = _mapping(project.get("variables")) | _mapping(own.get("variables")) | _mapping(settings)
    defaults = _mapping(project.get("model_defaults")) | _mapping(own.get("model_defaults"))
    return Gateway(name, {"gateway": name} | variables, defaults, _catalog(_mapping(own.get("connection"))))


def _catalog(connection: dict[str, Any]) -> str | None:
    if attached := _mapping(connection.get("catalogs")):
        return next(iter(attached))
    name = connection.get("catalog") or connection.get("project") or connection.get("database")
    if isinstance(name, Unset):
        return name.name
    # DuckDB calls a database after its file.
    return PurePosixPath(name).stem if isinstance(name, str) else None


def _mapping(value: object) -> dict[str, Any]:
    return {str(key).lower(): inner for key, inner in value.items()} if isinstance(value, Mapping) else {}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _of_python(module: Module) -> dict[str, Any]:
    evaluator = Evaluator(module)
    if values := _mapping(evaluator.or_unset(ast.Name("config"), {})):
        return values
    # Where code builds the config, its defaults still name the dialect.
    calls = (node for node in ast.walk(module.tree) if isinstance(node, ast.Call))
    defaults = (call for call in calls if last_name(call.func) == "ModelDefaultsConfig")
    return {"model_defaults": next((evaluator.keywords(call, {}) for call in defaults), {})}


def read_templated_yaml(path: Path, file: str) -> Any:
    """The environment is never read: `env_var` gives its default, or else an `Unset`."""

    def unset(name: str, default: object = None) -> object:
        is_unset = isinstance(from_environment(name, default), Unset)
        return "__unset__" + re.sub(r"\W", "_", name) + "__end__" if is_unset else default

    text = read_text(path, limit_mb=SIZE_LIMIT_MB, shown_as=file)
    if "{{" not in text and "{%" not in text:
        return parse_yaml(text, file)
    try:
        filled = fill(text, {"env_var": unset, "var": unset, "user": lambda: unset("user")})
    except TEMPLATE_FAULTS as error:
        # Jinja's own words may quote a password.
        raise LineageError(f"{file} holds Jinja that cannot be filled in. Check its `{{{{ }}}}`.") from error
    return _with_unset(parse_yaml(filled, file))


def _with_unset(value: Any) -> Any:
    if isinstance(value, dict):
        value.update({key: _with_unset(inner) for key, inner in value.items()})
    elif isinstance(value, list):
        return [_with_unset(item) for item in value]
    elif isinstance(value, str) and _UNSET.search(value):
        return Unset(_UNSET.sub(r"\1", value))
    return value
