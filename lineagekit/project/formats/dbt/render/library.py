"""What the templates of all of a project's models share: its macros, its variables and its nodes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import TemplateRuntimeError

from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.parse.folder import DbtFolder
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.macros import Macros
from lineagekit.project.formats.dbt.render.relations import Relation
from lineagekit.project.formats.dbt.render.sandbox import DbtSandbox
from lineagekit.sql.dialects import find_dialect

_PARTS = ("database", "schema", "identifier")


class _Flag(NamedTuple):
    no_warn: bool

    def __bool__(self) -> bool:
        return self.no_warn


class _Behavior:
    """`adapter.behavior`: the flags with which a project opts in to dbt's newer ways."""

    def __init__(self, folder: DbtFolder | None) -> None:
        self._folder = folder

    def __getitem__(self, name: str) -> _Flag:
        return _Flag(self._folder is not None and self._folder.is_flag_on(name))


class Library:
    """`tidy` is given the text that a macro writes."""

    def __init__(self, dbt: DbtProject, tidy: Callable[[Any], Any]) -> None:
        self.manifest, self.target = dbt.manifest, dbt.origin.target
        self.adapter, self.dialect = dbt.manifest.metadata.adapter_type or "", find_dialect(dbt.dialect)
        self.sandbox = DbtSandbox()
        self.macros = Macros(dbt.manifest, dbt.origin.folder, self.sandbox, tidy)
        self.graph, self.labels = dbt.manifest.stated, dbt.labels
        self.blank = self._blank_relation()
        self.behavior = _Behavior(dbt.origin.folder)
        self.vars_for = cache(self._vars_for)
        self._folder = dbt.origin.folder
        self._by_name: defaultdict[str, list[Node]] = defaultdict(list)
        for node in (*dbt.nodes.values(), *dbt.manifest.functions.values()):
            self._by_name[node.name].append(node)

    def _blank_relation(self) -> Relation:
        grammar, stated = self.dialect.grammars[0], self.manifest.metadata.quoting
        quoting = tuple(
            bool(stated.get(part)) if stated else not self.dialect.folds_to_upper for part in _PARTS
        )
        return Relation(quotes=(grammar.IDENTIFIER_START, grammar.IDENTIFIER_END), quoting=quoting)

    def _vars_for(self, package: str) -> Mapping[str, Any]:
        if self._folder is None:
            raise TemplateRuntimeError(
                "its variables are in dbt_project.yml, which is not beside the manifest"
            )
        return self._folder.vars_for(package)

    def model_named(
        self, reader: Node, name: str, package: str | None = None, *, version: Any = None
    ) -> Node:
        found = [
            node
            for node in self._by_name[str(name)]
            if node.resource_type in ("model", "seed", "snapshot")
            and package in (None, node.package_name)
            and _is_version(node, version)
        ]
        return self._nearest(reader, found, f"model `{name}`")

    def source_named(self, reader: Node, source: str, table: str) -> Node:
        found = [node for node in self._by_name[str(table)] if node.unique_id.endswith(f".{source}.{table}")]
        return self._nearest(
            reader, [node for node in found if node.resource_type == "source"], f"source `{source}.{table}`"
        )

    def function_named(self, name: str) -> Node:
        for node in self._by_name[name]:
            if node.resource_type == "function":
                return node
        raise TemplateRuntimeError(f"there is no function `{name}`")

    def _nearest(self, reader: Node, candidates: Sequence[Node], what: str) -> Node:
        if not candidates:
            raise TemplateRuntimeError(f"there is no {what}")
        root = self.manifest.metadata.project_name
        return max(
            candidates,
            key=lambda node: (
                node.unique_id in reader.depends_on.nodes,
                node.package_name == root,
                node.package_name == reader.package_name,
            ),
        )


def _is_version(node: Node, version: Any) -> bool:
    wanted = node.stated.get("latest_version") if version is None else version
    return wanted is None or str(wanted) == str(node.stated.get("version"))
