"""One SQLMesh project: its config, macros, audits, models and external models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.io.yaml_files import line_of
from lineagekit.project.formats.sql.files import SQL_LIMIT_MB
from lineagekit.project.formats.sqlmesh.config import Config, read_templated_yaml
from lineagekit.project.formats.sqlmesh.macros.expander import Definitions
from lineagekit.project.formats.sqlmesh.macros.jinja import check_macros
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.python.models import as_properties, keywords_of, statements_in
from lineagekit.project.formats.sqlmesh.python.source import Code, Modules
from lineagekit.project.formats.sqlmesh.python.values import Evaluator, Unset
from lineagekit.project.formats.sqlmesh.sections import Block, Sections, sections_of
from lineagekit.project.formats.sqlmesh.tokens import is_false, items_of, joined, tokenize
from lineagekit.project.inventory import Inventory, files_under
from lineagekit.sql.dialects import Dialect, find_dialect


class MeshProject:
    def __init__(
        self, folder: Path, files: Sequence[Path], inventory: Inventory, dialect: str | None
    ) -> None:
        """Only the models among `files` are read, but all that the project defines for them is."""
        self.folder, self._inventory = folder, inventory
        self._modules = Modules(folder, inventory)
        self.config = Config(self._modules, inventory)
        self.dialect = find_dialect(dialect if inventory.has_dialect(dialect) else None)
        for path in self.config.files[-1:]:
            with inventory.reporting(path):
                self.dialect = self._dialect(
                    self.config.default_gateway.defaults.get("dialect"), "The config"
                )
        variables = self.config.default_gateway.variables
        self._definitions = Definitions(variables, dict(self._python_macros()), self._jinja_macros())
        self.audits: dict[str, Model] = {}
        """Each as a model, whose header and query are the audit's."""
        self.models: list[Model] = []
        for path in dict.fromkeys([*files, *self._files_in("audits", ".sql")]):
            if self._is_wanted(path) and not path.is_relative_to(folder / "macros"):
                with inventory.reporting(path):
                    self.models += (
                        self._python_models(path) if path.suffix == ".py" else self._sql_models(path)
                    )
        self.external_models: list[Model] = []
        for path in self._external_files():
            with inventory.reporting(path):
                self.external_models += self._external_models(path)

    def _is_wanted(self, path: Path) -> bool:
        inner = path.relative_to(self.folder).as_posix()
        patterns = [form for written in self.config.ignored for form in (written, written.replace("**/", ""))]
        return not any(fnmatchcase(inner, pattern) for pattern in patterns)

    def _files_in(self, name: str, suffix: str) -> list[Path]:
        paths = (path for path in files_under(self.folder / name) if path.suffix == suffix)
        return self._inventory.included(filter(self._is_wanted, paths))

    def _text(self, path: Path) -> str:
        return read_text(path, limit_mb=SQL_LIMIT_MB, shown_as=self._inventory.shown(path))

    def _dialect(self, name: object, place: str) -> Dialect:
        if not name or not isinstance(name, str):
            return self.dialect
        try:
            # Settings may follow the name, as in `duckdb, normalization_strategy=lowercase`.
            return find_dialect(name.partition(",")[0])
        except LineageError as error:
            raise LineageError(f"{place} names a dialect that cannot be read. {error}") from error

    def _python_macros(self) -> Iterator[tuple[str, Code]]:
        for path in self._files_in("macros", ".py"):
            for code, call in self._modules.at(path).decorated("macro"):
                given = Evaluator(code.module).or_unset(call.args[0], {}) if call.args else None
                yield (given if isinstance(given, str) else getattr(code.node, "name", "")).lower(), code

    def _jinja_macros(self) -> str:
        texts = []
        for path in self._files_in("macros", ".sql"):
            with self._inventory.reporting(path):
                check_macros(text := self._text(path), self._inventory.shown(path))
                texts.append(text)
        return "\n".join(texts)

    def _model(self, path: Path, header: Block, sections: Sections, dialect: Dialect) -> Model:
        file, gateway = self._inventory.shown(path), self.config.default_gateway
        return Model(path, file, header, sections, dialect, gateway, self._definitions)

    def _sql_models(self, path: Path) -> list[Model]:
        text, file = self._text(path), self._inventory.shown(path)
        sections, dialect = sections_of(tokenize(text, self.dialect), file), self.dialect
        if sections.header and "dialect" in sections.header.properties:
            stated = self._model(path, sections.header, sections, dialect).text("dialect")
            dialect = self._dialect(stated, file)
            sections = sections_of(tokenize(text, dialect), file)
        if sections.header is None and (sections.audits or not sections.query):
            self.audits |= {
                name: self._model(path, audit, sections, dialect) for name, audit in sections.audits.items()
            }
            return []
        return list(self._completed(self._model(path, sections.header or Block({}, 1), sections, dialect)))

    def _python_models(self, path: Path) -> list[Model]:
        models: list[Model] = []
        for code, call in self._modules.at(path).decorated("model"):
            values, file = keywords_of(code, call), self._inventory.shown(path)
            dialect = self._dialect(values.get("dialect"), file)
            if isinstance(values.get("name"), Unset):
                self._inventory.diagnostics.append(_unnamed(file, call.lineno))
                continue
            header = Block(as_properties(values, dialect, call.lineno), call.lineno)
            before, after = (
                statements_in(values.get(key), dialect, call.lineno)
                for key in ("pre_statements", "post_statements")
            )
            model = self._model(path, header, Sections(header, before, after=after), dialect)
            models += self._completed(replace(model, code=code))
        return models

    def _completed(self, model: Model) -> Iterator[Model]:
        """With the config's defaults and a name, once for each blueprint, unless it is turned off."""
        own = model.header.properties
        defaults = as_properties(model.gateway.defaults, model.dialect, model.line)
        properties = defaults | own
        properties["audits"] = joined(
            item for given in (defaults, own) for item in items_of(given.get("audits", ()))
        )
        if not own.get("name"):
            properties |= as_properties({"name": self._name_of_path(model)}, model.dialect, model.line)
        for each in replace(model, header=model.header._replace(properties=properties)).for_each_blueprint():
            placed = each.on(self.config.gateway(each.text("gateway") or each.gateway.name))
            if not is_false(placed.stated("enabled")) and placed.name:
                yield placed

    def _name_of_path(self, model: Model) -> str:
        parts = model.path.with_suffix("").relative_to(self.folder).parts
        inner = parts[parts.index("models") + 1 :] if "models" in parts[:-1] else parts
        return ".".join(f'"{part}"' for part in inner[-3:])

    def _external_files(self) -> list[Path]:
        # SQLMesh's first releases called the file `schema.yaml`, as other tools call files of their own.
        names = ["external_models.yaml", *(["schema.yaml"] if self.config.files else [])]
        listed = [path for name in names if (path := self.folder / name).is_file()]
        return [*self._inventory.included(listed[:1]), *self._files_in("external_models", ".yaml")]

    def _external_models(self, path: Path) -> list[Model]:
        file = self._inventory.shown(path)
        entries: Any = read_templated_yaml(path, file) or []
        if not isinstance(entries, list) or not all(
            isinstance(one, dict) and one.get("name") for one in entries
        ):
            if path.name == "schema.yaml":
                return []
            raise LineageError(f"{file} is not a list of tables. Give each one `- name:` and `columns:`.")
        models = []
        for entry in entries:
            if str(entry.get("gateway", "")).lower() in ("", self.config.default_gateway.name):
                dialect, line = self._dialect(entry.get("dialect"), file), line_of(entry) or 1
                name = getattr(entry["name"], "name", entry["name"])
                properties = as_properties(entry | {"kind": "EXTERNAL", "name": name}, dialect, line)
                models.append(self._model(path, Block(properties, line), Sections(), dialect))
        # One for this very gateway wins over one for all.
        return sorted(models, key=lambda model: "gateway" not in model.header.properties)


def _unnamed(file: str, line: int) -> Diagnostic:
    message = (
        "Code works out this model's name, and it is never run, so the model is left out. Write the name "
        "out, or use `blueprints`."
    )
    return Diagnostic("warning", "sqlmesh-python-model", message, file, line)
