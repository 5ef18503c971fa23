"""What a script has set up so far, and the way from its statements to the graph."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from sqlglot import exp

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.history import Ending, without_script
from lineagekit.model.build.needs.facts import Fact, FactKind
from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.redirects import Redirect, redirected_value, to_datasets
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Flow
from lineagekit.model.build.scopes import Scope, is_in_routine
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of, one_of
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName, spell_name, split_name
from lineagekit.model.needs import Need
from lineagekit.model.secrets.sql import SqlSecrets
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import Cased, Implied, find_dialect, key_of
from lineagekit.sql.names import name_of_table, path_of_table
from lineagekit.sql.parse.parser import Parser
from lineagekit.sql.parse.table_names import SearchPath
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.context import Context
from lineagekit.sql.state.frames import note_write
from lineagekit.sql.state.functions import Functions
from lineagekit.sql.state.lives import Lives
from lineagekit.sql.state.outlook import Outlook
from lineagekit.sql.state.parameters import unmarked, unmarked_rows
from lineagekit.sql.state.result import Columns, Result, stored_columns
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.statement import Statement
from lineagekit.sql.state.writer import GraphWriter, Writer

Use = Literal["table", "scalar", "exists"]
"""What a query is for: its rows and columns, one value, or only whether it has rows."""

_TEMPORARY_SCHEMAS = ("pg_temp", "temp", "tempdb", "_session")


class Session:
    """One script's temporary tables, search path, variables and functions."""

    # Expressions, queries and statements hold each other. These let the lower modules call the higher.
    read_query: Callable[[exp.Expression, Any, Use], Result]
    read_change: Callable[[exp.Expression, Any], Result]
    expand_star: Callable[[exp.Expression, Any], Result]
    call_without_brackets: Callable[[str, Any], Value | None]

    def __init__(self, script: SqlScript, builder: GraphBuilder, outlook: Outlook | None = None) -> None:
        self.script, self.builder, self.catalog = script, builder, builder.catalog
        self.writer: Writer = GraphWriter(builder)
        self.dialect = find_dialect(script.dialect)
        ciphers = script.ciphers._replace(wrappers=script.ciphers.wrappers | self.dialect.ciphers)
        self.secrets = SqlSecrets(script.text, self.dialect.quoting, script.secrets, ciphers)

        self.search_path = SearchPath(self.dialect)
        self.lives = Lives()
        self.temporaries: dict[tuple[str, ...], CatalogEntry] = {}
        self.variables: dict[str, Value] = {}
        self.texts: dict[str, str] = {}
        """The variables that hold a known string."""
        self.outlook = outlook or Outlook()
        self.functions = Functions(builder, self.outlook.expected)

        self.statements_read = 0
        self.results_stored = 0
        self.written: set[str] = set()
        """The names of the datasets that the script has written."""
        self.results: list[Relation] | None = None
        """Where the results of bare queries go, if they are not to be stored."""
        self.only_line: int | None = None
        """The line of all of the SQL, if it is a string in a program."""

        self.context = Context()
        self.statement = Statement(TokenSpan([], "", script.first_line - 1), self.dialect, self.secrets)

    # --- The present statement ---

    def begin(self, span: TokenSpan) -> None:
        self.statement = Statement(span, self.dialect, self.secrets)

    def end(self) -> None:
        """Report the mistakes that reached no stored column, such as those in an unused CTE."""
        statement = self.statement
        written = statement.last_written.name if statement.last_written else None
        for mistake in statement.mistakes:
            self.report(mistake, written)
        if needs := statement.needs.placed(written, self.place(), self.context.root, statement.effect):
            self.writer.note_needs(needs)

    def parse(self, span: TokenSpan) -> Any:
        """The tree of the present statement, or of a part of it. Raises `UnreadableError`."""
        parser = Parser(self.dialect, self.script.file, self.functions)
        tree = parser.parse(span, self.statement.sql)
        self.statement.lost_words += parser.lost_words
        return tree

    def place(self, node: exp.Expression | None = None) -> Location:
        return Location(self.script.file, self.only_line or self.statement.line_of(node))

    def read_part(self, name: str, node: exp.Expression, scope: Any, use: Use) -> Result:
        """The result of the CTE or subquery `name`."""
        with self.statement.inside(name):
            return self.read_query(node, scope, use)

    def mistake(self, doubt: Doubt) -> Doubt:
        """Note an error in the user's SQL, to be reported whether or not it reaches a column."""
        self.statement.mistakes[doubt] = None
        return doubt

    def report(self, doubt: Doubt, dataset: str | None = None) -> None:
        self.writer.report(replace(doubt.diagnostic, dataset=dataset))

    def need(self, need: Need) -> None:
        self.statement.needs.noted.append(Noted(need))

    def need_in_the_end(self, noted: Noted) -> None:
        """For a need that can be judged only once every file has been read."""
        self.statement.needs.noted.append(noted)

    def need_table(self, entry: CatalogEntry) -> None:
        # A migration that looks before it acts does not mind if the table is missing.
        if entry.table and not (self.lives.is_migration and self.context.is_conditional):
            self.need(Need("table", entry.name, is_met=entry.fields is not None))

    def need_distinct(self, names: list[str]) -> None:
        """The names of a table's columns. An unnamed one gets a name of its own, in some databases."""
        if len(set(map(str.lower, names))) == len(names):
            return
        counts = Counter(key_of(name) for name in names if name not in ("", STAR))
        for name in names:
            if counts[key_of(name)] > 1:
                self.need(Need("validity", None, str(name), False, f"Two columns are called `{name}`."))

    def note_fact(self, kind: FactKind, table: str | TableName, column: str = "", name: str = "") -> None:
        fact = Fact(kind, table, column, self.lives.root, self.script.file, name)
        self.writer.change_catalog(partial(self.builder.note_fact, fact))

    # --- Tables ---

    def table_name(self, node: exp.Expression) -> TableName:
        this = node.args.get("this")
        is_table_variable = type(this) is exp.Parameter and self.dialect.has_table_variables
        if type(this) in (exp.Identifier, exp.Dot) or is_table_variable:
            return name_of_table(node, self.dialect)
        if type(this) is exp.Var:
            return (self.dialect.part(this.name, False),)
        if this and type(this).__name__ in ("DynamicIdentifier", "Anonymous"):
            # As in `IDENTIFIER('t')`.
            this = next(this.iter_expressions(), None)
        text = self.constant_text(this)
        if text is None:
            raise UnreadableError(diagnostics.dynamic_sql(self.place(node)))
        is_stage_or_path = text.startswith("@") or "/" in text
        return (self.dialect.part(text, False),) if is_stage_or_path else split_name(text)

    def table(self, name: TableName, node: exp.Expression | None = None) -> tuple[CatalogEntry, Doubt | None]:
        """The dataset that a statement reads or changes, and any doubt that it is the right one."""
        if self.temporaries and (entry := self.temporaries.get(_temporary_key(name))):
            return entry, None
        if path := path_of_table(name, self.dialect):
            return self.file(path), None
        if name[-1].text[:1] in ("#", "@"):
            return self.define(name, temporary=True), None
        if entry := self._in_default_schema(name):
            return entry, None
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
        if entry.ambiguous_between:
            doubt = entry.ambiguity(*self.place(node))
        return entry, doubt

    def file(self, path: str) -> CatalogEntry:
        return self.catalog.at(path)

    def contents(self, entry: CatalogEntry) -> Relation | None:
        """What a table holds, where the program that runs the SQL knows better than the catalog."""
        return None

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
            entry = self.catalog.declare(self.search_path.candidates(self._as_made(name))[0])
            self.note_fact("created", entry.name)
        return entry

    def _as_made(self, name: TableName) -> TableName:
        made = self._in_default_schema(name)
        return made.table if made and len(made.table) != len(name) else name

    def forget(self, name: TableName) -> None:
        """A dropped temporary table no longer hides a persistent one of its name."""
        self.temporaries.pop(_temporary_key(name), None)

    def made_here(self, name: TableName) -> CatalogEntry | None:
        """The table of that name, if the script has made or written it. Other scripts are not asked."""
        if not self.lives.called(name[-1].text):
            return None
        entry, _ = self.table(name)
        # A short name may be taken for a table of any schema when it is read, but not when it is dropped.
        is_guess = len(split_name(without_script(entry.name))) > len(self.search_path.candidates(name)[0])
        is_meant = not is_guess or entry is self._in_default_schema(name)
        return entry if is_meant and self.lives.scopes_of(entry) else None

    def _in_default_schema(self, name: TableName) -> CatalogEntry | None:
        return None if self.search_path.schemas else self.lives.spelt_as(name, self.dialect.default_schema)

    @property
    def scope(self) -> Scope:
        """Where the present statement stands."""
        if self.lives.root is None:
            return ()
        context = self.context
        return (context.root or self.lives.root, *context.branches)

    def ending(self, entry: CatalogEntry, scope: Scope) -> Ending:
        return self.lives.ending(entry, self.script.file, scope)

    def redirect(self, to: Redirect) -> None:
        """A variable keeps what it was set to, whatever becomes of the table that it was set from."""
        for name, value in self.variables.items():
            if value.inputs or value.rows is not NO_ROWS:
                self.variables[name] = redirected_value(value, to)

    def follow_ending(self, old: str, new: str, scope: Scope) -> None:
        """What a routine gives back or is handed stays with the life of the table that it has used."""
        to = to_datasets({old: new})
        if self.context.frames and self.context.root == scope[0]:
            self.context.frames[-1].redirect(old, new, to)
        elif is_in_routine(scope):
            self.functions.redirect(scope[0], old, new, to)
        for index, waiting in enumerate(self.outlook.calls):
            if (waiting.context.root or self.lives.root) == scope[0]:
                self.outlook.calls[index] = waiting._replace(call=waiting.call.redirected(to))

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
        if self.context.guard is not NO_ROWS:
            value = value._replace(rows=value.rows.including(self.context.guard))
        if earlier and (adding or self.context.is_conditional):
            fills_empty_record = value.fields and not earlier.inputs and not earlier.doubts
            if not fills_empty_record:
                value = one_of("either", [earlier, value])
        self.variables[name] = value
        self.texts.pop(name, None)

    def constant_text(self, node: exp.Expression | None) -> str | None:
        """The string that `node` surely is."""
        if node is None:
            return None
        if type(node) in (exp.Literal, exp.RawString, exp.National):
            return str(node.name)
        if type(node) is exp.Parameter:
            return self.texts.get(f"@{node.name.lower()}")
        if type(node) in (exp.Placeholder, exp.Column):
            return self.texts.get(node.name.lower())
        if type(node) is exp.Anonymous and node.name.lower() == "getvariable" and node.expressions:
            return self.texts.get(f"@{node.expressions[0].name.lower()}")
        if type(node) is exp.DPipe:
            left, right = self.constant_text(node.this), self.constant_text(node.expression)
            return None if left is None or right is None else left + right
        return None

    # --- Storing ---

    def step(self) -> Step:
        name, statement = self.context.routine or self.script.name, self.statement
        return Step("sql", self.script.file, statement.span.line, name, statement.sql, self.dialect.name)

    def create(self, entry: CatalogEntry, result: Result) -> None:
        """Store a result that is the whole dataset."""
        columns = stored_columns(result.columns)
        self.write(entry, columns, result.rows)
        self.writer.set_fields(entry, _with_implied_names(fields_of(columns), result.columns))

    def write(self, entry: CatalogEntry, columns: Columns, rows: Rows) -> None:
        """Store what a statement puts into the named columns, each spelt as the dataset spells it."""
        if lost_words := self.statement.lost_words:
            rows = rows._replace(logic=logic_of("respelt", [rows.logic, *lost_words]))
        rows = self.statement.rows_written = self.context.guarded(rows)
        if frames := self.context.frames:
            own = self.scope if entry.kind == "temporary" else ()
            self.writer.change_catalog(
                partial(note_write, frames, Flow(entry.name, Relation(columns, rows), own))
            )
            columns, rows = [(name, unmarked(value)) for name, value in columns], unmarked_rows(rows)
        if mistakes := self.statement.mistakes:
            # The graph reports those that reach a dataset.
            for doubt in rows.doubts.union(*(value.doubts | value.rows.doubts for _, value in columns)):
                mistakes.pop(doubt, None)
        self.statement.last_written = entry
        self.statement.needs.written.append((columns, rows))
        self.written.add(entry.name)
        relation, scope = Relation([(str(name), value) for name, value in columns], rows), self.scope
        self.lives.note(entry, scope)
        self.writer.write(entry, relation, self.step(), scope, self.statement.effect)


def fields_of(columns: Columns) -> list[Field]:
    return [
        Field(str(name), value.type, value.type_guessed, key_of(name) if type(name) is Cased else None)
        for name, value in columns
    ]


def _with_implied_names(fields: list[Field], selected: Columns) -> list[Field]:
    """A column that is stored as `_col_1` can still be read as `count`, unless that name is taken."""
    if len(fields) != len(selected):
        return fields
    fields = list(fields)
    for index, (name, _) in enumerate(selected):
        if type(name) is Implied and all(name not in (field.name, field.key) for field in fields):
            fields[index] = fields[index]._replace(key=str(name))
    return fields


def _temporary_key(name: TableName) -> tuple[str, ...]:
    is_temporary_schema = len(name) > 1 and name[0].text.lower() in _TEMPORARY_SCHEMAS
    return tuple(part.key or part.text.lower() for part in (name[-1:] if is_temporary_schema else name))
