"""A model, from its header's properties. One header with `blueprints` gives several."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lineagekit.model.build.catalog import Field
from lineagekit.model.names import TableName
from lineagekit.project.formats.sqlmesh.config import Gateway
from lineagekit.project.formats.sqlmesh.macros.builtins import Surroundings
from lineagekit.project.formats.sqlmesh.macros.expander import Definitions, Expander
from lineagekit.project.formats.sqlmesh.macros.unresolved import Unresolved
from lineagekit.project.formats.sqlmesh.macros.variables import secrets_among
from lineagekit.project.formats.sqlmesh.names import shortened, table_name
from lineagekit.project.formats.sqlmesh.python.source import Code
from lineagekit.project.formats.sqlmesh.sections import Block, Properties, Sections, properties_of
from lineagekit.project.formats.sqlmesh.tokens import (
    Tokens,
    content_of,
    items_of,
    named_items,
    split,
    text_of,
    unwrapped,
)
from lineagekit.sql.dialects import Dialect
from lineagekit.types.text import parse_type

FieldsOf = Callable[[TableName], Sequence[Field] | None]


@dataclass(frozen=True, eq=False)
class Model:
    path: Path
    file: str
    header: Block
    sections: Sections
    dialect: Dialect
    gateway: Gateway
    definitions: Definitions
    code: Code | None = None
    """The function of a Python model."""

    @property
    def line(self) -> int:
        return self.header.line

    def expander(self, fields_of: FieldsOf = lambda name: None, *, is_named: bool = True) -> Expander:
        around = Surroundings(self.dialect, self.name if is_named else (), fields_of)
        return Expander(self.definitions, around, self.file)

    def expanded(self, key: str) -> tuple[Tokens, list[Unresolved]]:
        """A property, which is empty if it is not stated."""
        written = self.header.properties.get(key, ())
        return self.expander(is_named=key != "name").expanded(written) if written else ((), [])

    def stated(self, key: str) -> Tokens:
        """A property, which is empty unless all of it is known."""
        tokens, unresolved = self.expanded(key)
        return () if unresolved else tokens

    def table(self, tokens: Tokens) -> TableName:
        return shortened(table_name(tokens), self.gateway.catalog)

    @cached_property
    def name(self) -> TableName:
        return self.table(self.expanded("name")[0])

    @cached_property
    def kind(self) -> str:
        tokens, _ = self.expanded("kind")
        name = tokens[0].content.upper() if tokens else "FULL" if self.code else "VIEW"
        return "SCD_TYPE_2_BY_TIME" if name == "SCD_TYPE_2" else name

    @property
    def is_source(self) -> bool:
        """Whether its rows come from outside, so that it has no query."""
        return self.kind in ("SEED", "EXTERNAL")

    @cached_property
    def options(self) -> Properties:
        """Those of its kind."""
        return properties_of(unwrapped(self.expanded("kind")[0][1:]))

    @cached_property
    def columns(self) -> list[Field]:
        """Those that its header declares."""
        return [
            Field(item[0].content, parse_type(text_of(item[1:]), self.dialect.name))
            for item in split(unwrapped(self.stated("columns")), has_types=True)
        ]

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """The values of its variables that no output may show."""
        blueprint = {name: content_of(value) for name, value in self.definitions.blueprint.items()}
        return tuple(secrets_among({**self.definitions.variables, **blueprint}))

    def for_each_blueprint(self) -> Iterator["Model"]:
        written = self.header.properties.get("blueprints", ())
        # A value may use the other values of its blueprint, so it is expanded only when it is used.
        is_computed = any(item[0].kind == "macro" for item in items_of(written))
        tokens = self.stated("blueprints") if is_computed else written
        blueprints = [named_items(items_of(item)) for item in items_of(tokens)]
        if is_computed and len(split(tokens)) == 1 and named_items(items_of(tokens)):
            blueprints = [named_items(items_of(tokens))]
        for blueprint in blueprints or [{}]:
            yield replace(self, definitions=replace(self.definitions, blueprint=blueprint))

    def on(self, gateway: Gateway) -> "Model":
        return replace(
            self, gateway=gateway, definitions=replace(self.definitions, variables=gateway.variables)
        )

    def text(self, key: str) -> str | None:
        return content_of(self.stated(key)).strip() or None
