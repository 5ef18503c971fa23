"""The names that dbt gives the template of one model."""

import os
from collections import ChainMap
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from jinja2 import TemplateRuntimeError

from lineagekit.model.secrets.text import is_secret_name
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.parse.profile import FromEnvironment
from lineagekit.project.formats.dbt.render.adapter import Adapter, Warehouse
from lineagekit.project.formats.dbt.render.functions import FUNCTIONS, modules
from lineagekit.project.formats.dbt.render.library import Library
from lineagekit.project.formats.dbt.render.notes import Notes, Run
from lineagekit.project.formats.dbt.render.relations import Relation
from lineagekit.project.formats.dbt.render.results import Table
from lineagekit.project.formats.dbt.render.run_values import (
    ENVIRONMENT,
    RunValue,
    Watched,
    as_run_value,
    true_value,
)

_NOT_GIVEN: Any = object()
_FULL_REFRESH = ("flags.FULL_REFRESH", "true")
_DECIDING = (
    "name",
    "target_name",
    "profile_name",
    "database",
    "schema",
    "project",
    "dataset",
    "role",
    "warehouse",
)
"""The settings of a target that models have branches for."""


class _Config:
    """`config`. The names of the members are dbt's."""

    def __init__(self, stated: Mapping[str, Any], given: dict[str, Any]) -> None:
        self._stated, self._given = stated, given

    def __call__(self, *tables: Mapping[str, Any], **settings: Any) -> str:
        self._given.update(*tables, **settings)
        return ""

    def set(self, name: str, value: Any) -> str:
        return self({name: value})

    def get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        if isinstance(self._given.get(name), RunValue):
            return self._given[name]  # The manifest has its value at the time of the parse.
        return self._stated[name] if name in self._stated else self.meta_get(name, default)

    def meta_get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        return (self._stated.get("meta") or {}).get(name, default)

    def require(self, name: str, validator: Any = None) -> Any:
        if (value := self.get(name, _NOT_GIVEN)) is _NOT_GIVEN:
            raise TemplateRuntimeError(f"the config `{name}` is not set")
        return value

    meta_require = require


class _Flags:
    """`flags`"""

    STORE_FAILURES = EMPTY = False

    def __init__(self, command: str, run: Run, notes: Notes) -> None:
        self.WHICH, self._run, self._notes = command, run, notes

    @property
    def FULL_REFRESH(self) -> bool:
        if not self._run.is_incremental:  # A full refresh is a first run.
            self._notes.compares(*_FULL_REFRESH)
        return _FULL_REFRESH in self._run.assumed


class _Var:
    """`var`"""

    def __init__(self, library: Library, package: str, notes: Notes) -> None:
        self._library, self._package, self._notes = library, package, notes

    def has_var(self, var_name: str) -> bool:
        return var_name in self._library.vars_for(self._package)

    def __call__(self, var_name: str, default: Any = _NOT_GIVEN) -> Any:
        value = self._library.vars_for(self._package).get(var_name, _NOT_GIVEN)
        if isinstance(value, str) and "{" in value:
            value = as_run_value(self._library.sandbox.text_of(value), self._notes)
        elif value is _NOT_GIVEN and (value := default) is _NOT_GIVEN:
            raise TemplateRuntimeError(f"the variable `{var_name}` has no value")
        if isinstance(value, str) and is_secret_name(true_value(var_name)):
            self._notes.secrets.add(value)
        return value


class ModelContext:
    def __init__(self, node: Node, library: Library, warehouse: Warehouse, run: Run, notes: Notes) -> None:
        self._node, self._library, self._run, self._notes = node, library, run, notes
        self._results: dict[str, dict[str, Any]] = {}
        adapter = Adapter(node, library, warehouse, run, notes)
        is_read_by_another = node.config.materialized == "ephemeral"
        stated = self._with_variables_in_meta(node.stated)
        own = {
            **FUNCTIONS,
            **self._of_the_run(),
            "adapter": adapter,
            "api": {"Relation": adapter.Relation, "Column": adapter.Column},
            "column": adapter.Column,
            "config": _Config(stated.get("config") or {}, {} if is_read_by_another else notes.config),
            "database": node.database,
            "schema": node.schema_name,
            "this": library.blank.of(node),
            "model": stated,
            "graph": library.graph,
            "ref": self._ref,
            "source": self._source,
            "function": self._function,
            "var": _Var(library, node.package_name, notes),
            "render": library.sandbox.text_of,
            "is_incremental": self._is_incremental,
            "store_result": self._store_result,
            "load_result": self._results.get,
            "sketch_of_length": self._sketch_of_length,
        }
        macros = library.macros.seen_from(node.package_name)
        self.names = ChainMap[str, Any]({}, macros, own)  # type: ignore[arg-type]
        own |= {"builtins": own, "context": self.names}

    def _of_the_run(self) -> dict[str, Any]:
        metadata, notes = self._library.manifest.metadata, self._notes
        command = "compile" if self._run.has_empty_warehouse else "run"
        target = {
            key: self._of_the_environment(*value) if isinstance(value, FromEnvironment) else value
            for key, value in self._library.target.items()
        }
        for key in _DECIDING:
            if isinstance(value := self._assumed(f"target.{key}", target.get(key)), str):
                target[key] = Watched(value, partial(notes.compares, f"target.{key}"))
        return {
            "target": target,
            "project_name": metadata.project_name,
            "dbt_version": metadata.dbt_version,
            "flags": _Flags(command, self._run, notes),
            "invocation_args_dict": {"which": command, "vars": {}},
            "selected_resources": self._library.manifest.nodes.keys(),
            "env_var": self._env_var,
            "modules": modules(notes),
            "run_started_at": RunValue(datetime.now(UTC), "run_started_at", notes),
            "invocation_id": RunValue(metadata.invocation_id or "0", "invocation_id", notes),
            "thread_id": RunValue("MainThread", "thread_id", notes),
        }

    def _with_variables_in_meta(self, stated: dict[str, Any]) -> dict[str, Any]:
        """dbt has filled them in, and a model may write its `meta` into its SQL."""
        config, labels = stated.get("config") or {}, self._library.labels
        meta = config.get("meta") or {}
        given = {
            key: self._of_the_environment(variable, value)
            for key, value in meta.items()
            if labels and (variable := labels.variable_behind(key, value))
        }
        if not given:
            return stated
        return stated | {
            "meta": (stated.get("meta") or {}) | given,
            "config": config | {"meta": meta | given},
        }

    def _assumed(self, setting: str, value: Any) -> Any:
        return dict(self._run.assumed).get(setting, value)

    def _env_var(self, var: str, default: Any = None) -> Any:
        if default is not None:
            self._notes.defaults[f"{ENVIRONMENT}{var}"] = str(default)
        return self._of_the_environment(var, os.environ.get(var, "" if default is None else default))

    def _of_the_environment(self, variable: str, value: Any) -> Any:
        setting = f"{ENVIRONMENT}{variable}"
        value = self._assumed(setting, value)
        return value if self._run.has_plain_environment else RunValue(value, setting, self._notes, setting)

    def _is_incremental(self) -> bool:
        """For a manifest that lacks dbt's own macro."""
        if self._node.config.materialized != "incremental":
            return False
        self._notes.asks_if_incremental = True
        return self._run.is_incremental

    def _ref(self, *names: str, version: Any = None, v: Any = None) -> Relation:
        found = self._library.model_named(self._node, *names[::-1], version=v if version is None else version)
        if found.config.materialized == "ephemeral":
            self._notes.ephemerals[found.unique_id] = found
        return self._library.blank.of(found)

    def _source(self, source_name: str, table_name: str) -> Relation:
        return self._library.blank.of(self._library.source_named(self._node, source_name, table_name))

    def _function(self, *names: str) -> Relation:
        return self._library.blank.of(self._library.function_named(names[-1]))

    def _sketch_of_length(self, start: Any, end: Any) -> int:
        """A spine of dates has the same lineage at any length."""
        self._notes.spines.append(f"{start} to {end}")
        return 2

    def _store_result(self, name: str, response: Any = None, agate_table: Table | None = None) -> str:
        rows = [list(row) for row in agate_table or ()]
        self._results[name] = {"response": response, "data": rows, "table": agate_table}
        return ""
