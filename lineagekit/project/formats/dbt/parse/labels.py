"""Putting labels where dbt has filled the environment into descriptions, tags, owners and constraints."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lineagekit.project.formats.dbt.manifest import Described, Manifest, Node, Owned
from lineagekit.project.formats.dbt.parse.folder import DbtFolder, filled, settings_in
from lineagekit.project.formats.dbt.parse.profile import FromEnvironment
from lineagekit.project.formats.dbt.parse.variables import mentions_any, text_of, variable_in

_TAG = re.compile(r"(\{\{.*?\}\})", re.DOTALL)
_OF_THE_TARGET = re.compile(r"\{\{\s*target\.(\w+)\s*\}\}")
_PIECE = re.compile(r"""env_var\([^()]*\)|'[^']*'|"[^"]*\"""")
_JOINED = re.compile(rf"(?:{_PIECE.pattern})(?:\s*[~+]\s*(?:{_PIECE.pattern}))*")
_IN_A_CONFIG = re.compile(rf"""\b(tags|owner|description)['"]?\s*[=:]\s*(\[[^\]]*\]|{_JOINED.pattern})""")


def _settings_in_config(code: str) -> Iterator[tuple[str, str]]:
    """Those of a model's own `config(...)`, each as a YAML file would have it."""
    for key, given in _IN_A_CONFIG.findall(code):
        for pieces in map(_PIECE.findall, _JOINED.findall(given)):
            yield (
                key,
                "".join(f"{{{{ {one} }}}}" if one.startswith("env_var") else one[1:-1] for one in pieces),
            )


class _Template(NamedTuple):
    pattern: re.Pattern[str]
    """Of what dbt makes of it, with a group for each value from the environment."""
    variables: list[str]


class Labels:
    def __init__(self, folder: DbtFolder, target: Mapping[str, Any]) -> None:
        self._folder = folder
        self._target = {key: value for key, value in target.items() if isinstance(value, FromEnvironment)}
        self._templates: defaultdict[str, list[_Template]] = defaultdict(list)
        for key, text in dict.fromkeys(self._settings()):
            if "{{" in text and (template := self._template(text)).variables:
                self._templates[key].append(template)

    def put_on(self, manifest: Manifest) -> None:
        """What templates see of the nodes stays as it is, as they may decide by it."""
        sections = (manifest.nodes, manifest.sources, manifest.exposures, manifest.groups)
        for section in sections if self._templates else ():
            for described in section.values():
                self._put_on_one(described)

    def variable_behind(self, key: str, value: Any) -> str | None:
        """The first that has gone into `value` of the setting `key`."""
        templates = self._templates.get(key, ()) if isinstance(value, str) else ()
        return next((one.variables[0] for one in templates if one.pattern.fullmatch(value.strip())), None)

    def _settings(self) -> Iterator[tuple[str, str]]:
        signs = ["env_var", *(f"target.{key}" for key in self._target)]
        for folder in (self._folder, *self._folder.packages.values()):
            for file in folder.code_files():
                if file.suffix in (".yml", ".yaml") and mentions_any(file, signs):
                    yield from settings_in(file)
                elif file.suffix == ".sql" and mentions_any(file, ["env_var"]):
                    yield from _settings_in_config(text_of(file))

    def _template(self, text: str) -> _Template:
        pattern, variables = "", []
        for piece in _TAG.split(text.strip()):
            if given := self._from_environment(piece):
                # A secret one is known to dbt by its name.
                pattern += f"({re.escape(given.value)}|{re.escape(given.variable.lower())})"
                variables.append(given.variable)
            else:
                pattern += ".*?" if _TAG.fullmatch(piece) else re.escape(piece)
        return _Template(re.compile(pattern, re.DOTALL), variables)

    def _from_environment(self, piece: str) -> FromEnvironment | None:
        if setting := _OF_THE_TARGET.fullmatch(piece):
            return self._target.get(setting[1])
        variable = variable_in(piece) if _TAG.fullmatch(piece) else None
        return FromEnvironment(variable, filled(piece, self._folder.given_vars)) if variable else None

    def _of(self, key: str, value: Any) -> Any:
        """`value` of the setting `key`, with labels if one of the templates has made it."""
        if isinstance(value, list):
            return [self._of(key, item) for item in value]
        for pattern, variables in self._templates.get(key, ()) if value and isinstance(value, str) else ():
            if found := pattern.fullmatch(text := value.strip()):
                for group, variable in reversed(list(enumerate(variables, 1))):
                    text = f"{text[: found.start(group)]}<env {variable}>{text[found.end(group) :]}"
                return text
        return value

    def _put_on_one(self, described: Described) -> None:
        described.description = self._of("description", described.description)
        described.tags = self._of("tags", described.tags)
        described.config.tags = self._of("tags", described.config.tags)
        described.meta, described.config.meta = map(self._with_owner, (described.meta, described.config.meta))
        for constraint in described.constraints:
            constraint.expression = self._of("expression", constraint.expression)
        if isinstance(described, Node):
            described.source_meta = self._with_owner(described.source_meta)
            for column in described.columns.values():
                self._put_on_one(column)
        elif isinstance(described, Owned):
            owner, described.url = described.owner, self._of("url", described.url)
            owner.name, owner.email = self._of("name", owner.name), self._of("email", owner.email)

    def _with_owner(self, meta: dict[str, Any]) -> dict[str, Any]:
        return meta | {"owner": self._of("owner", meta["owner"])} if "owner" in meta else meta
