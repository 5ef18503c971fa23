"""What one statement puts into one table, and which of the table's columns each value goes to."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import Rows, Value, one_of
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.inputs import STAR
from lineagekit.model.needs import Need
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import FILE_READERS
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.query.members import members_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, stored
from lineagekit.sql.query.table_functions.calls import function_name
from lineagekit.sql.state.clashes import note_assignment
from lineagekit.sql.state.result import Columns, Result, aligned, is_open, stored_columns, values_of
from lineagekit.sql.state.session import Session


class Target:
    """A table being written. The `put` methods gather its columns, and `store` makes a step of them."""

    def __init__(self, session: Session, entry: CatalogEntry, doubt: Doubt | None = None) -> None:
        self.session, self.entry = session, entry
        self.source = stored(session, entry, doubt)
        self.values: dict[str, Value] = {}

    def put(self, name: str, value: Value, node: exp.Expression | None = None) -> None:
        if name != STAR:
            if key := self.source.listed_as(key_of(name)):
                field = self.source.index[key]
                name = name if self.source.repeats else field.name
                note_assignment(name, None if field.type_guessed else field.type, value, self.session)
            elif self.source.is_open:
                name = self.session.spelling(self.entry.name, name)
            else:
                at = self.session.place(node)
                doubt = diagnostics.missing_column(name, [self.entry.name], self.source.names(), at)
                # Writing it would make the table seem to have it.
                self.session.mistake(doubt)
                return
        self.values[name] = one_of("or", [self.values[name], value]) if name in self.values else value

    def put_by_position(
        self, columns: Columns, listed: Sequence[exp.Expression], leaving: Sequence[str] = ()
    ) -> None:
        """Fill the `listed` columns, or else all but those in `leaving`, from the first on."""
        session = self.session
        if listed:
            at = session.place(listed[0])
            names = [session.dialect.name_of(name) for name in listed]
        else:
            at = session.place()
            names = self._names(columns, leaving)
        is_one_record = len(columns) == 1 and columns[0][1].fields
        if is_one_record and len(names) > 1:
            columns = members_of(columns[0][1], session, at)
        if listed:
            values = self._paired(columns, names, at, may_be_short=False)
            for name, value, node in zip(names, values, listed, strict=False):
                self.put(name, value, node)
        elif self.entry.fields is None:
            doubt = diagnostics.unknown_positions(self._insert, at)
            for name, value in stored_columns(columns):
                self.put(name, value.doubted(doubt))
        else:
            values = self._paired(columns, names, at, may_be_short=session.dialect.insert_may_be_short)
            for name, value in zip(names, values, strict=False):
                self.put(name, value)

    def put_by_name(self, result: Result, *, skip_others: bool = False) -> None:
        """Fill each column from the one of its name. Without `skip_others`, the table must have each."""
        for name, value in stored_columns(result.columns):
            if name == STAR and not self.source.is_open:
                continue
            if not skip_others or self.source.is_open or self.source.listed_as(key_of(name)):
                self.put(name, value)
        given, at = DerivedTable(self.session, result), self.session.place()
        if not given.is_open:
            return
        for name in self.source.names():
            if name not in self.values:
                value = given.through_star(name, at)
                if not skip_others:
                    value = value.doubted(diagnostics.unknown_choice("BY NAME", at))
                self.put(name, value)

    def store(self, rows: Rows) -> None:
        session = self.session
        if self.entry.kind == "view" and not session.dialect.views_take_writes:
            session.need(Need("validity", self.entry.name, None, False, "It writes to a view."))
        rows = rows._replace(doubts=rows.doubts | self.source.rows.doubts)
        self.session.write(self.entry, list(self.values.items()), rows)

    def _names(self, columns: Columns, leaving: Sequence[str]) -> list[str]:
        """The columns that an INSERT with no column list fills."""
        session, left_out = self.session, {name.lower() for name in leaving}
        names = [name for name, _ in self.source.columns(session.place()) if name.lower() not in left_out]
        if len(names) == len(columns) or session.dialect.insert_may_be_short:
            return names
        automatic = session.builder.automatic_columns(self.entry)
        by_hand = [name for name in names if name not in automatic]
        if len(by_hand) == len(columns) or session.dialect.insert_skips_automatic_columns:
            return by_hand
        return names

    def _paired(self, columns: Columns, names: list[str], at: Location, *, may_be_short: bool) -> list[Value]:
        """The value for each of `names`, in doubt where the two lists cannot be matched."""
        if is_open(columns) or STAR in names:
            return aligned(columns, names, diagnostics.unknown_positions(self._insert, at))
        if len(columns) == len(names) or (may_be_short and len(columns) < len(names)):
            return values_of(columns)
        doubt = self.session.mistake(diagnostics.column_count(self._insert, len(names), len(columns), at))
        return [value.doubted(doubt) for value in aligned(columns, names, doubt)]

    @property
    def _insert(self) -> str:
        """What a message calls the statement."""
        return f"The INSERT into {self.entry.name}"


def table_and_list(node: exp.Expression) -> tuple[exp.Expression, list[exp.Expression]]:
    """The two parts of `t (a, b)`. For `t` alone the list is empty."""
    if type(node) is exp.Schema:
        return node.this, node.expressions
    return node, []


def target_of(node: exp.Expression, session: Session) -> tuple[Target, list[exp.Expression]]:
    """The table that `t` or `t (a, b)` names, and the columns listed."""
    table, listed = table_and_list(node)
    if (path := _path_written(table)) is not None:
        return Target(session, session.catalog.at(path)), []
    if type(table) is not exp.Table:
        raise UnreadableError(diagnostics.unsupported("The target of this statement", session.place(node)))
    target = Target(session, *session.table(session.table_name(table), table))
    session.need_table(target.entry)
    alias = table.args.get("alias")
    target.source.alias = session.dialect.key(alias.this if alias and alias.this else table.this)
    target.source.path = tuple(part.text.lower() for part in target.entry.table)
    if alias and not listed:
        # sqlglot takes the list in `t AS x (a, b)` for a part of the alias.
        listed = alias.args.get("columns") or []
    return target, listed


def _path_written(table: exp.Expression) -> str | None:
    """The path in `DIRECTORY 'path'` or in `FUNCTION file('path')`."""
    if type(table) is exp.Directory:
        return table.name
    call = table.this if type(table) is exp.Table else table
    if function_name(call) in FILE_READERS and call.expressions and call.expressions[0].is_string:
        return str(call.expressions[0].name)
    return None


class ChangedTables:
    """The tables that a statement changes in place, by way of the sources that stand for them."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.targets: dict[str, Target] = {}

    def table(self, source: Source) -> Target:
        """A CTE or a subquery can be changed if it reads one table."""
        if source.entry:
            return self._target(source.entry)
        session = self._scope.session
        names = list(source.starred or source.rows.datasets)
        if len(names) != 1:
            what = f"A change to {source.label}, which does not read exactly one table,"
            raise UnreadableError(diagnostics.unsupported(what, session.place()))
        return self._target(session.catalog[names[0]])

    def put(self, source: Source, name: str, value: Value, node: exp.Expression) -> None:
        behind = None if source.entry else source.column(name, node)
        if behind and len(behind.inputs) == 1:
            [edge] = behind.inputs
            self._target(self._scope.session.catalog[edge.dataset]).put(edge.column, value, node)
        else:
            self.table(source).put(name, value, node)

    def store(self, operation: str) -> Rows:
        rows = self._scope.rows.finish().after(operation)
        statement = self._scope.session.statement
        statement.effect = "changes"
        for name, target in self.targets.items():
            # A table is upstream of itself only if the statement reads a column of it.
            target.store(rows._replace(datasets=rows.datasets - {name}))
        # It may be a CTE of an INSERT.
        statement.effect = "adds"
        return rows

    def _target(self, entry: CatalogEntry) -> Target:
        if entry.name not in self.targets:
            self._scope.session.need_table(entry)
            self.targets[entry.name] = Target(self._scope.session, entry)
        return self.targets[entry.name]
