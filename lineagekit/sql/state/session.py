"""What a script has set up so far, and the way from its statements to the graph."""

from collections.abc import Callable
from typing import Any, Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of, one_of
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic, Doubt, Location
from lineagekit.model.names import TableName, spell_name, split_name
from lineagekit.model.secrets.sql import SqlSecrets
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Cased, Implied, find_dialect, key_of, tools_for
from lineagekit.sql.names import SearchPath, name_of_table, path_of_table
from lineagekit.sql.parse.tokens import TokenSpan, written_before
from lineagekit.sql.state.functions import Functions
from lineagekit.sql.state.result import Columns, Result, stored_columns
from lineagekit.sql.state.script import SqlScript

Use = Literal["table", "scalar", "exists"]
"""What a query is for: its rows and columns, one value, or only whether it has rows."""

SQLGLOT_FAULTS = (
    SqlglotError,
    AttributeError,
    AssertionError,
    LookupError,
    TypeError,
    ValueError,
    ArithmeticError,
)
"""What sqlglot has been seen to raise on SQL that it does not expect."""

_LONGEST_EXPRESSION = 4_000
_MYSQL_CIPHERS = ("encode", "decode")


class UnreadableError(Exception):
    """A statement that parses, but whose effect cannot be worked out."""

    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt


class Session:
    """One script's temporary tables, search path and variables, and the statement being read."""

    # Expressions, queries and statements hold each other. These let the lower modules call the higher.
    read_query: Callable[[exp.Expression, Any, Use], Result]
    read_change: Callable[[exp.Expression, Any], Result]
    expand_star: Callable[[exp.Expression, Any], Result]

    def __init__(self, script: SqlScript, builder: GraphBuilder) -> None:
        self.script, self.builder, self.catalog = script, builder, builder.catalog
        self.dialect = find_dialect(script.dialect)
        built_in = _MYSQL_CIPHERS if self.dialect.family == "mysql" else ()
        ciphers = script.ciphers._replace(wrappers=script.ciphers.wrappers.union(built_in))
        self.secrets = SqlSecrets(script.text, self.dialect.quoting, script.secrets, ciphers)
        self.search_path = SearchPath(self.dialect)
        self.temporaries: dict[tuple[str, ...], CatalogEntry] = {}
        self.variables: dict[str, Value] = {}
        self.texts: dict[str, str] = {}
        """The variables that hold a known string."""
        self.functions = Functions(builder)
        self.ctes: dict[str, Result] = {}
        """What every query here can read, such as a trigger's `inserted`."""
        self.routine = ""
        self.in_block = self.in_function = False
        self.statements_read = 0
        self.results: list[Relation] | None = None
        """Where the results of bare queries go, if they are not to be stored."""
        self.only_line: int | None = None
        """The line of all of the SQL, if it is a string in a program."""
        self.guard = NO_ROWS
        """What decides whether, and how often, the present statement runs."""
        self.is_conditional = False
        self.is_rehearsal = False
        """Only variables are being worked out: nothing is stored or reported."""
        self.rereading = 0
        self.written: list[CatalogEntry] = []
        self.span = TokenSpan([], "", script.first_line - 1)
        self.sql = self.lower_sql = ""
        self.mentions_columns = False
        """Only then need each select item be searched for `COLUMNS(...)`."""
        self._has_secrets = self._has_angled_types = False
        self._mistakes: dict[Doubt, None] = {}
        self._written_before = 0

    # --- The present statement ---

    def begin(self, span: TokenSpan) -> None:
        self.span, self._written_before, self.rereading = span, len(self.written), 0
        text = span.text
        self.sql = self.secrets.hidden(text)
        self._has_secrets = self.sql != text
        lower = self.lower_sql = text.lower()
        self.mentions_columns = "columns" in lower
        # The comma in `STRUCT<a INT, b INT>` would be taken for the end of an item.
        self._has_angled_types = "<" in text and ("struct<" in lower or "map<" in lower)

    def end(self) -> None:
        """Report the mistakes that reached no stored column, such as those in an unused CTE."""
        dataset = self.written[-1].name if len(self.written) > self._written_before else None
        for mistake in self._mistakes:
            self.report(mistake, dataset)
        self._mistakes.clear()

    def line_of(self, node: Any) -> int:
        if isinstance(node, exp.Expression):
            if line := node.meta.get("line"):
                return self.span.offset + int(line)
            for descendant in node.dfs():
                if line := descendant.meta.get("line"):
                    return self.span.offset + int(line)
        return self.span.line

    def place(self, node: Any = None) -> Location:
        return Location(self.script.file, self.only_line or self.line_of(node))

    def text_of(self, node: Any) -> str | None:
        """`node` on one line. Writing it may change it, so it is copied if it will be read again."""
        try:
            text = tools_for(self.dialect).generator.sql(node.copy() if self.rereading else node)
        except (*SQLGLOT_FAULTS, RecursionError):
            return None
        return self._fit_to_store(text)

    def text_and_line(self, node: exp.Expression, alias: exp.Expression | None) -> tuple[str | None, int]:
        """As the user wrote it if an alias tells where it ends; else as sqlglot writes it."""
        if alias and not self._has_angled_types and (written := written_before(alias, self.span)):
            return self._fit_to_store(written[0]), written[1]
        line = self.line_of(node)
        return self.text_of(node), line

    def _fit_to_store(self, text: str) -> str:
        text = self.secrets.hidden(text) if self._has_secrets else text
        text = " ".join(text.split()) if "\n" in text else text
        return text if len(text) <= _LONGEST_EXPRESSION else text[:_LONGEST_EXPRESSION] + " ..."

    def mistake(self, doubt: Doubt) -> Doubt:
        """Note an error in the user's SQL, to be reported whether or not it reaches a column."""
        self._mistakes[doubt] = None
        return doubt

    def report(self, doubt: Doubt, dataset: str | None = None) -> None:
        if not self.is_rehearsal:
            found = doubt.diagnostic
            self.builder.report(
                Diagnostic(found.severity, found.code, found.message, found.file, found.line, dataset)
            )

    # --- Tables ---

    def table_name(self, node: Any) -> TableName:
        this = node.args.get("this")
        if type(this) in (exp.Identifier, exp.Dot) or (
            type(this) is exp.Parameter and self.dialect.family == "tsql"
        ):
            return name_of_table(node, self.dialect)
        if type(this) is exp.Var:
            return (self.dialect.part(this.name, False),)
        is_call = type(this).__name__ in ("DynamicIdentifier", "Anonymous")
        argument = next(this.iter_expressions(), None) if is_call and this else this
        text = self.constant_text(argument)
        if text is None:
            raise UnreadableError(diagnostics.dynamic_sql(self.place(node)))
        return (self.dialect.part(text, False),) if text[:1] == "@" or "/" in text else split_name(text)

    def table(self, name: TableName, node: Any = None) -> tuple[CatalogEntry, Doubt | None]:
        """The dataset that a statement reads or changes, and any doubt that it is the right one."""
        if self.temporaries and (entry := self.temporaries.get(_temporary_key(name))):
            return entry, None
        if path := path_of_table(name, self.dialect):
            return self.file(path), None
        if name[-1].text[:1] in ("#", "@"):
            return self.define(name, temporary=True), None
        candidates = self.search_path.candidates(name)
        doubt = None
        if candidates[0] == name:
            entry = self.catalog.table(name)
        elif (entry := self._on_search_path(name, candidates)) is None:
            entry = self.catalog.table(candidates[0])
            if len(candidates) > 1:
                doubt = diagnostics.unknown_search_path(
                    name[-1].text, map(spell_name, candidates), self.place(node)
                )
        return entry, entry.ambiguity(*self.place(node)) if entry.ambiguous_between else doubt

    def file(self, path: str) -> CatalogEntry:
        return self.catalog.at(path)

    def contents(self, entry: CatalogEntry) -> Relation | None:
        """What a table holds, where the program that runs the SQL knows better than the catalog."""
        return None

    def known_table(self, key: str) -> CatalogEntry | None:
        """The table that one unquoted word surely means, where nothing in the script bears on that."""
        if self.temporaries or self.search_path.schemas or self.dialect.family == "clickhouse":
            return None
        return self.catalog.plain_table(key) if key.isidentifier() and key != "dual" else None

    def _on_search_path(self, name: TableName, candidates: list[TableName]) -> CatalogEntry | None:
        """The first candidate that is known, else a table that is known by only the end of such a name."""
        for candidate in candidates:
            if (entry := self.catalog.find(candidate)) and entry.declared:
                return entry
        for length in range(len(candidates[0]) - 1, len(name) - 1, -1):
            entry = self.catalog.find(candidates[0][-length:])
            if entry and entry.declared and len(entry.table) == length:
                return entry
        return None

    def define(self, name: TableName, *, temporary: bool = False) -> CatalogEntry:
        """The dataset that a statement creates."""
        if name[-1].text.startswith("##"):
            entry = self.catalog.declare(name[-1:])
            self.catalog.set_kind(entry, "temporary")
        elif temporary or name[-1].text[:1] in ("#", "@"):
            key = _temporary_key(name)
            entry = self.temporaries[key] = self.catalog.temporary(name[-len(key) :], self.script.file)
        elif path := path_of_table(name, self.dialect):
            entry = self.file(path)
        else:
            entry = self.catalog.declare(self.search_path.candidates(name)[0])
        return entry

    def forget(self, name: TableName) -> None:
        """A dropped temporary table no longer hides a persistent one of its name."""
        self.temporaries.pop(_temporary_key(name), None)

    def spelling(self, dataset: str, name: str) -> str:
        """The one spelling of a column that no schema lists."""
        return self.builder.spelling(dataset, key_of(name), str(name))

    # --- Variables ---

    def variable(self, name: str, *, is_marked: bool) -> Value:
        """The value of `@name` or `$name` (marked), or of `:name`."""
        return self.variables.get(f"@{name}" if is_marked else name) or Value(logic=f"variable {name}")

    def assign(self, name: str, value: Value, *, adding: bool = False) -> None:
        """Set a variable. In a branch or a loop it may as well keep the value that it had."""
        name = name.lower()
        earlier = self.variables.get(name)
        if self.guard is not NO_ROWS:
            value = value._replace(rows=value.rows.including(self.guard))
        if earlier and (adding or self.is_conditional):
            has_nothing = not earlier.inputs and not earlier.doubts and value.fields
            value = value if has_nothing else one_of("either", [earlier, value])
        self.variables[name] = value
        self.texts.pop(name, None)

    def constant_text(self, node: Any) -> str | None:
        """The string that `node` surely is."""
        if type(node) in (exp.Literal, exp.RawString, exp.National):
            return str(node.name)
        if type(node) in (exp.Parameter, exp.Placeholder, exp.Column):
            return self.texts.get("@" * (type(node) is exp.Parameter) + node.name.lower())
        if type(node) is exp.Anonymous and node.name.lower() == "getvariable" and node.expressions:
            return self.texts.get(f"@{node.expressions[0].name.lower()}")
        if type(node) is exp.DPipe:
            left, right = self.constant_text(node.this), self.constant_text(node.expression)
            return None if left is None or right is None else left + right
        return None

    # --- Storing ---

    def step(self) -> Step:
        name = self.routine or self.script.name
        return Step("sql", self.script.file, self.span.line, name, self.sql, self.dialect.name)

    def create(self, entry: CatalogEntry, result: Result) -> None:
        """Store a result that is the whole dataset."""
        columns = stored_columns(result.columns)
        self.write(entry, columns, result.rows)
        if not self.is_rehearsal:
            fields = fields_of(columns)
            for place, (name, _) in enumerate(result.columns if len(result.columns) == len(fields) else ()):
                if (
                    type(name) is Implied
                    and all(name != other.key for other in fields)
                    and name not in dict(columns)
                ):
                    fields[place] = fields[place]._replace(key=str(name))
            self.catalog.set_fields(entry, fields)

    def write(self, entry: CatalogEntry, columns: Columns, rows: Rows) -> None:
        """Store what a statement puts into the named columns, each spelt as the dataset spells it."""
        if self.is_rehearsal:
            return
        if self.guard is not NO_ROWS:
            rows = rows.including(self.guard)._replace(logic=logic_of("if", [self.guard.logic, rows.logic]))
        if self._mistakes:
            for doubt in rows.doubts.union(*(value.doubts | value.rows.doubts for _, value in columns)):
                self._mistakes.pop(doubt, None)
        self.written.append(entry)
        self.builder.write(
            entry, Relation([(str(name), value) for name, value in columns], rows), self.step()
        )


def fields_of(columns: Columns) -> list[Field]:
    return [
        Field(str(name), value.type, value.type_guessed, key_of(name) if type(name) is Cased else None)
        for name, value in columns
    ]


def _temporary_key(name: TableName) -> tuple[str, ...]:
    is_temporary_schema = len(name) > 1 and name[0].text.lower() in ("pg_temp", "temp", "tempdb", "_session")
    return tuple(part.key or part.text.lower() for part in (name[-1:] if is_temporary_schema else name))
