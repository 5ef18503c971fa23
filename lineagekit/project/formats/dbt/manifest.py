"""The parts of dbt's `manifest.json` and `catalog.json` that lineage needs."""

import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AliasChoices, BaseModel, Field, SkipValidation, ValidationError, model_validator

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.names import spell_part, split_name

ARTIFACT_LIMIT_MB = 2048
_EXPRESSION = re.compile(r"""(?!["`\[])(case\s|\(|.*(\w\(|\|\||::|\s[-+*/]\s))""", re.IGNORECASE | re.DOTALL)
_GRAPH = ("nodes", "sources", "exposures", "groups", "metrics", "semantic_models", "saved_queries")
A = TypeVar("A", bound=BaseModel)


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


class Record(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, values: Any) -> Any:
        return _without_nulls(values) if isinstance(values, dict) else values


class Constraint(Record):
    type: str
    expression: str | None = None
    columns: list[str] = []


class ContractSwitch(Record):
    enforced: bool = False


class Hook(Record):
    sql: str = ""


class Config(Record):
    materialized: str = ""
    severity: str = "error"
    where: str | None = None
    # These four are a test's. A model may use the same names for anything.
    error_if: Any = "!= 0"
    warn_if: Any = "!= 0"
    fail_calc: Any = "count(*)"
    limit: Any = None
    tags: list[str] | str = []
    meta: dict[str, Any] = {}
    contract: ContractSwitch = ContractSwitch()
    column_types: dict[str, str] = {}
    delimiter: str = ","
    unique_key: list[str] | str = []
    updated_at: str | None = None
    hard_deletes: str | None = None
    snapshot_meta_column_names: dict[str, str | None] = {}
    sql_header: str | None = None
    pre_hook: list[Hook] = Field(default=[], validation_alias="pre-hook")
    post_hook: list[Hook] = Field(default=[], validation_alias="post-hook")


class Described(Record):
    name: str
    description: str = ""
    tags: list[str] = []
    meta: dict[str, Any] = {}
    config: Config = Config()
    constraints: list[Constraint] = []

    @property
    def all_tags(self) -> list[str]:
        configured = [self.config.tags] if isinstance(self.config.tags, str) else self.config.tags
        return list(dict.fromkeys([*self.tags, *configured]))


class DocumentedColumn(Described):
    data_type: str | None = None
    quote: bool = False

    @property
    def is_expression(self) -> bool:
        """As `a || b` is, which is listed as a column only to be tested."""
        return not self.quote and bool(_EXPRESSION.match(self.name))

    @property
    def path(self) -> list[str]:
        """The column's name, and after it those of the members that `address.city` leads through."""
        return [self.name] if self.quote else [part.text for part in split_name(self.name)]


class Dependencies(Record):
    nodes: list[str] = []
    macros: list[str] = []


class GenericTest(Record):
    name: str
    kwargs: dict[str, Any] = {}


class Node(Described):
    """A model, seed, snapshot, source or test."""

    unique_id: str
    resource_type: str
    package_name: str = ""
    database: str | None = None
    schema_name: str | None = None
    alias: str | None = None
    relation_name: str | None = None
    original_file_path: str = ""
    patch_path: str | None = None
    checksum: dict[str, str] = {}
    language: str = "sql"
    # Before dbt 1.3, these two ended in `_sql`.
    raw_code: str = Field(default="", validation_alias=AliasChoices("raw_code", "raw_sql"))
    compiled_code: str | None = Field(
        default=None, validation_alias=AliasChoices("compiled_code", "compiled_sql")
    )
    depends_on: Dependencies = Dependencies()
    columns: dict[str, DocumentedColumn] = {}
    source_meta: dict[str, Any] = {}
    group: str | None = None
    version: str | float | None = None
    latest_version: str | float | None = None
    source_name: str | None = None
    test_metadata: GenericTest | None = None
    column_name: str | None = None
    attached_node: str | None = None
    stated: SkipValidation[dict[str, Any]] = Field(default={}, repr=False)
    """All that the manifest says of it, which templates can see."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        # pydantic has its own use for the name `schema`.
        return _without_nulls({**values, "schema_name": values.get("schema"), "stated": values})

    @property
    def is_stored(self) -> bool:
        stored = self.resource_type in ("model", "seed", "snapshot", "source")
        return stored and self.config.materialized != "ephemeral"

    @property
    def dataset(self) -> str:
        """Its relation's name, or the path of an external source such as `read_csv('a.csv')`."""
        if path := re.match(r"(?:\w+\(\[?)?'([^']+)'", self.relation_name or ""):
            return path[1]
        parts = (self.database, self.schema_name, self.alias or self.name)
        return self.relation_name or ".".join(spell_part(part) for part in parts if part)

    @property
    def version_text(self) -> str | None:
        return None if self.version is None else str(self.version).removesuffix(".0")

    @property
    def documented_in(self) -> str:
        return (self.patch_path or self.original_file_path).rpartition("://")[2]


class Owner(Record):
    name: str | None = None
    email: str | list[str] | None = None

    @property
    def label(self) -> str | None:
        return self.name or (", ".join(self.email) if isinstance(self.email, list) else self.email)


class Owned(Described):
    """An exposure or a group."""

    type: str | None = None
    url: str | None = None
    owner: Owner = Owner()
    depends_on: Dependencies = Dependencies()


class Metadata(Record):
    adapter_type: str | None = None
    project_name: str | None = None
    dbt_version: str = ""
    invocation_id: str | None = None
    quoting: dict[str, bool | None] = {}


class Macro(Record):
    name: str
    package_name: str = ""
    original_file_path: str = ""
    macro_sql: str = ""
    depends_on: Dependencies = Dependencies()


class DisabledNode(Record):
    package_name: str = ""
    original_file_path: str = ""


class Manifest(Record):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    exposures: dict[str, Owned] = {}
    groups: dict[str, Owned] = {}
    macros: dict[str, Macro] = {}
    functions: dict[str, Node] = {}
    disabled: dict[str, list[DisabledNode]] = {}
    stated: SkipValidation[dict[str, Any]] = Field(default={}, repr=False)
    """What templates know as `graph`."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return _without_nulls({**values, "stated": {key: values.get(key) or {} for key in _GRAPH}})


class LastRun(Record):
    """`run_results.json`."""

    metadata: Metadata
    args: dict[str, Any] = {}


class BuiltColumn(Record):
    name: str
    type: str = ""
    index: int = 0


class BuiltTable(Record):
    columns: dict[str, BuiltColumn] = {}


class BuiltTables(Record):
    """`catalog.json`."""

    nodes: dict[str, BuiltTable]
    sources: dict[str, BuiltTable] = {}


def read_artifact(shape: type[A], path: Path, shown_as: str, command: str) -> A:
    """One of dbt's files, which the dbt `command` writes."""
    if not path.exists():
        raise LineageError(f"{shown_as} does not exist. Run `{command}` first.")
    try:
        return shape.model_validate_json(read_text(path, limit_mb=ARTIFACT_LIMIT_MB, shown_as=shown_as))
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise LineageError(
            f"{shown_as} is not as dbt writes it ({problem}). Run `{command}` again."
        ) from error
