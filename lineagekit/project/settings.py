"""`lineagekit.toml`."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)
from pydantic_core import PydanticCustomError

from lineagekit.model.diagnostics import Diagnostic, did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.io.pasting import lines_at, paste_mistake, with_plain_spaces, without_fence
from lineagekit.model.secrets.text import text_without_secrets

SETTINGS_FILE = "lineagekit.toml"
# The heading of an acceptance, and its `change` if that follows before the next heading.
_ACCEPT = re.compile(
    r"^[ \t]*\[\[ *accept *\]\](?:.*\n(?:(?![ \t]*\[).*\n)*?[ \t]*(change)\b)?", re.MULTILINE
)

T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SqlFiles(_Table):
    files: OneOrMore[str]
    dialect: str | None = None


class DatasetSettings(_Table):
    uri: str | None = None
    aliases: OneOrMore[str] = []
    columns: dict[str, str] = {}
    lineage: dict[str, OneOrMore[str]] = {}
    row_inputs: OneOrMore[str] | None = None
    description: str | None = None
    owner: str | None = None
    tags: OneOrMore[str] = []
    service: str | None = None
    catalog_name: str | None = None
    function: Annotated[str, Field(pattern=r"^[^:]+:[\w.]+$")] | None = None
    inputs: dict[str, str] = {}
    arguments: dict[str, Any] = {}


class Connection(_Table):
    url_env: str


class Accept(_Table):
    change: str = ""
    reason: str = ""


def _as_table(value: Any) -> Any:
    return {"files": value} if isinstance(value, str) else value


def _web_address(url: str) -> str:
    """The message does not repeat the value, which may hold a password."""
    if not re.fullmatch(r"(?i)https?://[\w.-]+(:\d+)?(/[^@?#\\]*)?", url):
        raise PydanticCustomError(
            "web_address",
            "it must be the address at which a browser shows the project's files, such as "
            "`https://github.com/OWNER/REPOSITORY/blob/main`, with no user, password, `?` or `#`",
        )
    return url


class Settings(_Table):
    name: str | None = None
    dialect: str | None = None
    service: str | None = None
    database: str | None = None
    default_schema: str | None = Field(default=None, alias="schema")
    sql: OneOrMore[Annotated[SqlFiles, BeforeValidator(_as_table)]] | None = None
    polars: OneOrMore[str] = []
    scripts: OneOrMore[str] = []
    python_seconds: PositiveFloat = 30
    python_memory_mb: PositiveInt = 2048
    contracts: OneOrMore[str] = []
    schemas: OneOrMore[str] = []
    traces: OneOrMore[str] = []
    dbt: str | None = None
    exclude: OneOrMore[str] = []
    allow: OneOrMore[str] = []
    templates: str | None = None
    source_url: Annotated[str, AfterValidator(_web_address)] | None = None
    fold_temporary: bool = False
    vars: dict[str, Any] = {}
    datasets: dict[str, DatasetSettings] = {}
    connections: dict[str, Connection] = {}
    accept: OneOrMore[Accept] = []


class SettingsFile:
    """The settings that are right, and a diagnostic for each that is not."""

    def __init__(self, path: Path | None = None) -> None:
        self._text = with_plain_spaces(without_fence(read_text(path, limit_mb=16))) if path else ""
        self.diagnostics: list[Diagnostic] = []
        try:
            values = tomllib.loads(self._text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            where = f"{path}:{line[1]}" if line else path
            cure = (line and paste_mistake(lines_at(self._text, int(line[1])))) or "Correct it."
            raise LineageError(f"{where}: this is not TOML: {error}. {cure}") from error
        self.settings = self._validated(values)
        self.acceptances = list(self._acceptances())
        """Those that are whole, each with its line."""

    def line_of(self, *words: str) -> int | None:
        """The line of the last of `words`, each being looked for after the one before."""
        position = None
        for word in words:
            pattern = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(word)})(?![\w-])", re.MULTILINE)
            start = self._text.rfind("\n", 0, position or 0) + 1
            if found := pattern.search(self._text, start):
                position = found.start(1)
        return None if position is None else self._text.count("\n", 0, position) + 1

    def problem(self, code: str, message: str, *words: str) -> Diagnostic:
        return Diagnostic("error", code, message, SETTINGS_FILE, self.line_of(*words))

    def _acceptances(self) -> Iterator[tuple[Accept, int | None]]:
        starts = [found.start(found.lastindex or 0) for found in _ACCEPT.finditer(self._text)]
        for number, entry in enumerate(self.settings.accept):
            name, reason = entry.change.strip(), entry.reason.strip()
            if len(starts) == len(self.settings.accept):
                line: int | None = self._text.count("\n", 0, starts[number]) + 1
            else:
                line = self.line_of("accept", name or "accept")
            if name and reason:
                yield Accept(change=name, reason=text_without_secrets(reason)), line
                continue
            message = (
                f"The acceptance of `{name}` has no `reason`, so it is ignored. Say why the change is meant."
                if name
                else "This acceptance has no `change`, so it is ignored. Give the name that `diff` prints."
            )
            self.diagnostics.append(Diagnostic("error", "bad-setting", message, SETTINGS_FILE, line))

    def _validated(self, values: dict[str, Any]) -> Settings:
        while True:
            try:
                return Settings.model_validate(values)
            except ValidationError as error:
                first = error.errors(include_url=False)[0]
                keys = [key for key in first["loc"] if isinstance(key, str)]
                if first["type"] == "extra_forbidden":
                    code, message = "unknown-setting", _unknown_key(keys)
                elif first["type"] == "string_pattern_mismatch":
                    code, message = "bad-setting", '`function` is ignored: write it as "package.module:name".'
                else:
                    code, message = (
                        "bad-setting",
                        f"`{'.'.join(keys)}` is ignored: {first['msg']}. Correct it.",
                    )
                self.diagnostics.append(self.problem(code, message, *keys))
                _remove(values, first["loc"])


def _unknown_key(keys: list[str]) -> str:
    tables: dict[str, type[_Table]] = {
        "sql": SqlFiles,
        "datasets": DatasetSettings,
        "connections": Connection,
        "accept": Accept,
    }
    table = tables[keys[0]] if len(keys) > 1 else Settings
    known = [field.alias or name for name, field in table.model_fields.items()]
    hint = did_you_mean(keys[-1], known) or f" The keys here are: {', '.join(known)}."
    if table is DatasetSettings and len(keys) == 3 and not did_you_mean(keys[-1], known):
        hint += f' A name with a dot needs quotes: [datasets."{keys[1]}.{keys[2]}"].'
    return f"`{keys[-1]}` is not a setting, so it is ignored.{hint}"


def _remove(values: Any, location: tuple[int | str, ...]) -> None:
    """Delete the value at `location`, or the nearest one around it that exists."""
    holder, key = values, location[0]
    for step in location[1:]:
        inner = holder[key]
        if isinstance(inner, dict) and step == 0:
            continue
        if not (
            step in inner if isinstance(inner, dict) else isinstance(inner, list) and isinstance(step, int)
        ):
            break
        holder, key = inner, step
    del holder[key]
