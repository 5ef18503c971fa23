"""The macros of a project, its packages, its adapter and dbt itself, and which of them a name means."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from jinja2 import TemplateRuntimeError

from lineagekit.project.formats.dbt.manifest import Manifest
from lineagekit.project.formats.dbt.parse.folder import DbtFolder
from lineagekit.project.formats.dbt.render.sandbox import DbtSandbox, Returned

_BUILT_ON = {
    "alloydb": "postgres",
    "databricks": "spark",
    "greenplum": "postgres",
    "materialize": "postgres",
    "redshift": "postgres",
    "risingwave": "postgres",
    "sqlserver": "fabric",
    "synapse": "fabric",
    "timescaledb": "postgres",
}
"""An adapter falls back on the macros of the one that it is built on."""
_COUNTING_DATES = "default__get_intervals_between"
"""With this, dbt_utils and dbt_date ask the warehouse how long a spine of dates is."""
_ANY_LENGTH = (
    "{% macro any_length(start_date, end_date, datepart) %}"
    "{{ return(sketch_of_length(start_date, end_date)) }}"
    "{% endmacro %}"
)


class _Macro:
    def __init__(self, code: str, sandbox: DbtSandbox, tidy: Callable[[Any], Any]) -> None:
        self._code, self._sandbox, self._tidy = code, sandbox, tidy

    @cached_property
    def _compiled(self) -> Callable[..., Any]:
        return self._sandbox.macro_of(self._code)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return self._tidy(self._compiled(*arguments, **options))
        except Returned as returned:
            return returned.value


class Macros:
    """`tidy` is given the text that a macro writes."""

    def __init__(
        self, manifest: Manifest, folder: DbtFolder | None, sandbox: DbtSandbox, tidy: Callable[[Any], Any]
    ) -> None:
        self._folder, self._root = folder, manifest.metadata.project_name or ""
        self._packages: dict[str, dict[str, _Macro]] = {}
        for macro in manifest.macros.values():
            code = _ANY_LENGTH if macro.name == _COUNTING_DATES else macro.macro_sql
            self._packages.setdefault(macro.package_name, {})[macro.name] = _Macro(code, sandbox, tidy)
        adapter = manifest.metadata.adapter_type or ""
        self._prefixes = [*filter(None, [adapter, _BUILT_ON.get(adapter)]), "default"]
        built_in = ["dbt", *(f"dbt_{prefix}" for prefix in reversed(self._prefixes[:-1]))]
        self._packages["dbt"] = {
            name: macro for package in built_in for name, macro in self._packages.pop(package, {}).items()
        }

    def seen_from(self, package: str) -> Mapping[str, Any]:
        """The macros and packages that a model of `package` can name."""
        own, root = (self._packages.get(name, {}) for name in (package, self._root))
        return ChainMap[str, Any](own, root, self._packages, self._packages["dbt"])

    def dispatch(self, package: str, macro_name: str, macro_namespace: str | None = None) -> Any:
        if macro_namespace in self._packages or macro_namespace == self._root:
            stated = self._folder.search_order(macro_namespace) if self._folder else []
            places: list[Mapping[str, Any]] = [
                self._packages.get(name, {}) for name in stated or (self._root, macro_namespace)
            ]
        else:
            places = [self.seen_from(package)]
        for place in places:
            for prefix in self._prefixes:
                if macro := place.get(f"{prefix}__{macro_name}"):
                    return macro
        raise TemplateRuntimeError(f"there is no macro `{macro_name}` for the adapter {self._prefixes[0]}")
