"""PIVOT and UNPIVOT: each makes a new source of one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple, cast

from sqlglot import exp

from lineagekit.model.build.values import Value, computed, one_of
from lineagekit.model.inputs import STAR, Kind
from lineagekit.model.types import STRING
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.expressions import described, unaliased, value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import Source
from lineagekit.sql.query.stars import expand_star, is_star
from lineagekit.sql.state.explaining import name_as_written, named_uses, step, step_of
from lineagekit.sql.state.result import Columns, Result, is_open, values_of


class _Cell(NamedTuple):
    """One column that a PIVOT makes: an aggregate, for one choice of the listed values."""

    values: tuple[exp.Expression, ...]
    alias: str
    measure: Value


def pivoted(node: exp.Expression, source: Source, outer: Scope, joined: Sequence[Source] = ()) -> Result:
    """`joined` are the sources that `source` is made of, whose aliases may qualify its columns."""
    scope = Scope(outer.session, outer.outer)
    scope.ctes = outer.ctes
    scope.add(source)
    scope.sources += joined
    scope.group_logic = scope.rows.logic_so_far()
    columns = _unpivot(node, scope) if node.args.get("unpivot") else _pivot(node, scope)
    scope.rows.work.append(
        step_of(node, "filter" if node.args.get("unpivot") else "group_by", (), scope.session)
    )
    return Result(columns, scope.rows.finish())


def _without(scope: Scope, used: set[str]) -> Columns:
    columns, _ = scope.star((), None)
    return [(name, value) for name, value in columns if name.lower() not in used]


def _column_names(nodes: Iterable[exp.Expression]) -> set[str]:
    return {found.name.lower() for node in nodes for found in node.find_all(exp.Column)}


def _items(nodes: Iterable[exp.Expression]) -> list[exp.Expression]:
    """The nodes, with each `(a, b)` taken apart."""
    items: list[exp.Expression] = []
    for node in nodes:
        items += node.expressions if type(node) is exp.Tuple else [cast("exp.Expression", node.unnest())]
    return items


# --- PIVOT ---


def _pivot(node: exp.Expression, scope: Scope) -> Columns:
    session = scope.session
    if fields := node.args.get("fields"):
        aggregates = node.expressions
    else:
        # DuckDB's statement `PIVOT t ON a USING sum(b)`.
        fields = node.expressions
        aggregates = node.args.get("using") or [exp.Count(this=exp.Star())]
    tested = _items(field.this if type(field) is exp.In else field for field in fields)
    if group := node.args.get("group"):
        kept = [(session.dialect.name_of(item), value_of(item, scope)) for item in group.expressions]
    else:
        kept = _without(scope, _column_names([*aggregates, *tested]))
    scope.rows.decide("group_by", values_of(kept), "pivot")
    scope.group_logic = scope.rows.logic_so_far()
    return kept + _pivoted_columns(node, fields, tested, aggregates, scope)


def _pivoted_columns(
    node: exp.Expression,
    fields: list[exp.Expression],
    tested: list[exp.Expression],
    aggregates: list[exp.Expression],
    scope: Scope,
) -> Columns:
    session = scope.session
    choosers: list[tuple[Kind, Value]] = [("conditional", value_of(item, scope)) for item in tested]
    measures = [(item.alias, described(unaliased(item), scope)) for item in aggregates]
    default = node.args.get("default_on_null")
    default_text = default.sql() if default else ""

    if not all(map(_lists_values, fields)):
        at = session.place(node)
        star = one_of(f"pivot any {default_text}", [one_of("any of", values_of(measures))], choosers)
        star = star.doubted(diagnostics.unknown_columns("this PIVOT", "List the values after IN.", at))
        if len(measures) > 1:
            star = star.doubted(diagnostics.unknown_choice("this PIVOT", at))
        return [(STAR, star)]

    choices = product(*(field.expressions for field in fields))
    cells = [_Cell(values, alias, measure) for values, (alias, measure) in product(choices, measures)]
    names = [session.dialect.name_of(name) for name in node.args.get("columns") or []]
    if len(names) != len(cells):
        names = [_joined_name(cell) for cell in cells]
    keys = [field.this for field in fields]
    otherwise = f" DEFAULT ON NULL ({default_text})" if default else ""
    chooser_uses = named_uses(
        (name_as_written(key), value) for key, (_, value) in zip(tested, choosers, strict=True)
    )
    columns: Columns = []
    for name, cell in zip(names, cells, strict=True):
        chosen = [value.unalias().sql() for value in cell.values]
        value = one_of(f"pivot {chosen!r} {default_text}", [cell.measure], choosers)
        if (measure := cell.measure.work).text:
            among = " AND ".join(f"{key.sql()} = {one}" for key, one in zip(keys, chosen, strict=False))
            text = session.statement.fit_to_store(f"{measure.text} FOR {among}{otherwise}")
            value = value._replace(work=replace(measure, text=text, uses=(*measure.uses, *chooser_uses)))
        columns.append((_name_in(session.dialect, name, cell, len(measures)), value))
    return columns


def _lists_values(field: exp.Expression) -> bool:
    if type(field) is not exp.In or not field.expressions:
        return False
    return not any(isinstance(item, exp.PivotAny | exp.Query) for item in field.expressions)


def _joined_name(cell: _Cell, *, keep_quotes: bool = False) -> str:
    words = []
    for value in cell.values:
        name = value.alias if keep_quotes else value.alias_or_name
        words.append(name or value.sql())
    if cell.alias:
        words.append(cell.alias)
    return "_".join(words)


def _name_in(dialect: Dialect, name: str, cell: _Cell, measures: int) -> str:
    """What the database calls the column that would otherwise be called `name`."""
    match dialect.pivot_column_names:
        case "alias" if measures == 1 and not cell.alias:
            return cell.values[0].alias or name
        case "identifier" if name[:1].isdecimal():
            return f"_{name}"
        case "literal":
            return _joined_name(cell, keep_quotes=True)
    return name


# --- UNPIVOT ---


def _unpivot(node: exp.Expression, scope: Scope) -> Columns:
    dialect = scope.session.dialect
    entries, labels, outputs = _parts_of_unpivot(node)
    groups: list[Columns] = []
    for entry in entries:
        groups += _unpivoted_groups(entry, scope)
    unpivoted = list(chain.from_iterable(groups))
    if not node.args.get("include_nulls"):
        scope.rows.decide("filter", values_of(unpivoted), "unpivot")
    scope.rows.logic.append(f"unpivot {len(groups)}")

    texts = [entry.sql().lower() for entry in entries]
    names = Value(logic=f"unpivot {texts}", type=STRING, type_guessed=True)
    listed = scope.session.statement.fit_to_store(", ".join(entry.sql() for entry in entries))
    line = scope.session.statement.line_of(node)
    names = names._replace(work=step(scope.session, "value", f"the label of one of {listed}", line))
    label_columns = [(dialect.name_of(label), names) for label in labels]
    value_columns: Columns = []
    for index, output in enumerate(outputs):
        column = [group[index] for group in groups if index < len(group)]
        value_columns.append((dialect.name_of(output), one_of("unpivot", values_of(column))))

    kept = _kept_by_unpivot(entries, unpivoted, scope)
    if dialect.unpivot_puts_values_first:
        return kept + value_columns + label_columns
    return kept + label_columns + value_columns


def _parts_of_unpivot(
    node: exp.Expression,
) -> tuple[list[exp.Expression], list[exp.Expression], list[exp.Expression]]:
    """The entries, labels and outputs of `UNPIVOT (output FOR label IN (entry, entry))`."""
    if fields := node.args.get("fields"):
        return fields[0].expressions, _items([fields[0].this]), _items(node.expressions)
    # DuckDB's statement `UNPIVOT t ON entry, entry INTO NAME label VALUE output`.
    if into := node.args.get("into"):
        return node.expressions, [into.this], _items(into.expressions)
    return node.expressions, [exp.to_identifier("name")], [exp.to_identifier("value")]


def _unpivoted_groups(entry: exp.Expression, scope: Scope) -> list[Columns]:
    """The columns that go into one output row, for each row that an entry of the list stands for."""
    if isinstance(entry, exp.Alias):
        entry = entry.this
    if is_star(entry):
        return [[column] for column in expand_star(entry, scope).columns]
    items = [exp.Column(this=item) if type(item) is exp.Identifier else item for item in _items([entry])]
    return [[(item.name, value_of(item, scope)) for item in items]]


def _kept_by_unpivot(entries: list[exp.Expression], unpivoted: Columns, scope: Scope) -> Columns:
    used = {name.lower() for name, _ in unpivoted} - {STAR}
    used |= _column_names(entry for entry in entries if not entry.find(exp.Columns))
    kept = _without(scope, used)
    if is_open(unpivoted):
        return [(name, computed("unpivot", [("identity", value)])) for name, value in kept]
    return kept
