"""A dbt project's nodes, and where their files are."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from lineagekit.model.build.catalog import Field
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import with_plain_line_ends
from lineagekit.model.io.files import read_text
from lineagekit.model.traversal import reachable
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.parse.folder import FILE_LIMIT_MB
from lineagekit.project.formats.dbt.parse.labels import Labels
from lineagekit.project.formats.dbt.parse.origin import find_origin
from lineagekit.project.formats.dbt.parse.profile import dialect_of
from lineagekit.project.inventory import Inventory
from lineagekit.sql.reader import check_dialect
from lineagekit.types.text import parse_type


class DbtProject:
    def __init__(self, path: Path, inventory: Inventory, dialect: str | None) -> None:
        """`path` is its folder or its manifest."""
        self._inventory = inventory
        self.origin = find_origin(path, inventory, dialect)
        self.manifest = self.origin.manifest
        self.labels = Labels(self.origin.folder, self.origin.target) if self.origin.folder else None
        if self.labels:
            self.labels.put_on(self.manifest)
        self.nodes = dict(sorted((self.manifest.nodes | self.manifest.sources).items()))
        self.dialect = dialect or self._known_dialect(dialect_of(self.manifest.metadata.adapter_type), path)
        self._prefix = cache(self._prefix_of)
        self._text = cache(self._text_of)

    def file_of(self, node: Node, path: str | None = None) -> str:
        return self._prefix(node.package_name) + (path or node.original_file_path).replace(
            "\\", "/"
        ).removeprefix("./")

    def path_of(self, node: Node) -> Path:
        return self._inventory.root / self.file_of(node)

    def _prefix_of(self, package: str) -> str:
        folder = self.origin.folder
        path = folder.path if folder else self._inventory.root
        if package not in ("", self.manifest.metadata.project_name or package):
            installed = folder.of_package(package) if folder else None
            # dbt installs a local package as a link to the folder that people edit.
            packages = folder.packages_path if folder else path / "dbt_packages"
            path = _followed(installed.path) if installed else packages / package
        return "".join(f"{part}/" for part in Path(self._inventory.shown(path)).parts)

    def text_of(self, node: Node) -> str | None:
        """That of its whole file, if that is at hand."""
        return self._text(self.path_of(node))

    def _text_of(self, path: Path) -> str | None:
        with suppress(LineageError):
            return read_text(path, limit_mb=FILE_LIMIT_MB)
        return None

    def first_line(self, node: Node) -> int | None:
        """The line of its file on which its code starts. dbt writes the code of a snapshot in YAML itself."""
        text = self.text_of(node) or ""
        start = text.find(with_plain_line_ends(node.raw_code))
        if start < 0:
            return 1 if node.resource_type == "model" else None
        return text.count("\n", 0, start) + 1

    def is_trusted(self, node: Node) -> bool:
        """Whether the manifest has the code that its files have now."""
        untrusted, folder = self.origin.untrusted, self.origin.folder
        if not untrusted or folder is None:
            return True
        parts = [node, *self.ephemeral_parents(node)]
        macros = [self.manifest.macros[key] for key in self.macros_of(parts) if key in self.manifest.macros]
        files = [(part.package_name, part.original_file_path) for part in parts]
        files += [(macro.package_name, macro.original_file_path) for macro in macros]
        return not any(
            (home := folder.of_package(name)) and home.path / file in untrusted for name, file in files
        )

    def macros_of(self, nodes: list[Node]) -> list[str]:
        """The ids of those that they call, however indirectly."""
        macros = self.manifest.macros
        called = {key for node in nodes for key in node.depends_on.macros}
        return sorted(reachable(called, lambda key: macros[key].depends_on.macros if key in macros else ()))

    def mentions(self, node: Node, pattern: re.Pattern[str]) -> bool:
        """Whether its code, or that of the ephemeral models and macros in it, has `pattern`."""
        parts, macros = [node, *self.ephemeral_parents(node)], self.manifest.macros
        code = [part.raw_code for part in parts]
        # dbt's own macros are named where they are called, and their code has every word that there is.
        code += (
            macros[key].macro_sql
            for key in self.macros_of(parts)
            if key in macros and macros[key].package_name != "dbt"
        )
        return any(map(pattern.search, code))

    def _behind(self, node_ids: list[str]) -> list[Node]:
        """Those nodes, and the parents of each that is not stored."""

        def hidden_parents(key: str) -> list[str]:
            node = self.nodes.get(key)
            return node.depends_on.nodes if node and not node.is_stored else []

        found = dict.fromkeys([*node_ids, *sorted(reachable(node_ids, hidden_parents))])
        return [self.nodes[key] for key in found if key in self.nodes]

    def stored_parents(self, node_ids: list[str]) -> list[Node]:
        """The datasets behind `node_ids`: an ephemeral model stands for what it reads."""
        return [node for node in self._behind(node_ids) if node.is_stored]

    def ephemeral_parents(self, node: Node) -> list[Node]:
        return [parent for parent in self._behind(node.depends_on.nodes) if not parent.is_stored]

    def built_fields(self, node: Node) -> list[Field]:
        """Its columns in `catalog.json`."""
        built = self.origin.built
        table = built.nodes.get(node.unique_id) or built.sources.get(node.unique_id)
        columns = sorted(table.columns.values(), key=lambda column: column.index) if table else []
        # BigQuery lists each member of a struct too, as `address.city`.
        names = {column.name for column in columns}
        return [
            Field(column.name, parse_type(column.type, self.dialect))
            for column in columns
            if "." not in column.name or column.name.partition(".")[0] not in names
        ]

    def _known_dialect(self, adapter: str | None, path: Path) -> str | None:
        try:
            check_dialect(adapter)
        except LineageError:
            message = (
                f"The adapter `{adapter}` has no dialect here, so its SQL is read as standard. Set `dialect`."
            )
            file = self._inventory.shown(path)
            self._inventory.diagnostics.append(Diagnostic("warning", "unknown-dialect", message, file))
            return None
        return adapter


def _followed(path: Path) -> Path:
    return Path(os.path.normpath(path.parent / path.readlink())) if path.is_symlink() else path
