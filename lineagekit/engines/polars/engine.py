"""Rules on streaming Polars."""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.engines.base import ROUTES, Engine, Key, Measures, Route, RowTest, Tally
from lineagekit.engines.expr.nodes import Expr, RuleError
from lineagekit.engines.polars.compiler import exact_column, for_each_row, to_polars
from lineagekit.engines.polars.csv_losses import loses_part_of_a_value
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.model.types import ANY
from lineagekit.types.polars import from_polars_type

Added = tuple[str, pl.Series] | None
Restore = Callable[[pl.Series, Added], Any]
"""Takes row numbers, and perhaps a named column to add; gives those rows in the kind of data that came in."""
Store = Callable[[pl.Series, Added, Path], None]
"""Writes such rows as Parquet, for data whose types Polars would change."""

# A control character keeps our own columns apart from those of the data.
_ROW = "\x1frow"
_ROUTE = "\x1froute"


@contextmanager
def polars_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = text_without_secrets(str(error).strip().partition("\n")[0])
        raise RuleError(f"Polars says: {cause}") from error


@contextmanager
def user_errors(exprs: Sequence[Expr]) -> Iterator[None]:
    """A user's own expression may call Python, and so raise anything."""
    try:
        yield
    except Exception as error:
        if isinstance(error, RuleError) or all(expr.op != "native" for expr in exprs):
            raise
        cause = str(error).partition("\n")[0]
        raise RuleError(f"the expression raised {type(error).__name__}: {cause}") from error


def collect(frame: pl.LazyFrame) -> pl.DataFrame:
    with polars_errors():
        return frame.collect(engine="streaming")


def failed(condition: pl.Expr, nulls_fail: bool) -> pl.Expr:
    return ~condition.fill_null(not nulls_fail)


class PolarsEngine(Engine):
    name = "polars"

    def __init__(
        self,
        frame: pl.LazyFrame,
        *,
        restore: Restore | None = None,
        store: Store | None = None,
        texts: Mapping[str, str] | None = None,
        written_names: Mapping[str, str] | None = None,
        notes: Mapping[str, str] | None = None,
        ambiguous: frozenset[str] = frozenset(),
        twins: Mapping[tuple[str, ...], str] | None = None,
    ) -> None:
        self._frame, self._restore, self._store = frame, restore, store
        self._written_names = written_names or {}
        self.texts, self.notes, self.ambiguous = texts or {}, notes or {}, ambiguous
        self.twins = twins or {}
        self._typed: Collection[str] = ()
        self._bad_keys: dict[Key, pl.DataFrame] = {}
        with polars_errors():
            self.schema = {
                name: from_polars_type(t) or ANY for name, t in self.frame.collect_schema().items()
            }

    @property
    def frame(self) -> pl.LazyFrame:
        return self._frame.drop(pl.selectors.by_name(*self.texts.values())) if self.texts else self._frame

    def measure(self, conditions: Sequence[Expr], aggregates: Sequence[Expr]) -> Measures:
        with user_errors([*conditions, *aggregates]), polars_errors():
            names = [f"\x1f{position}" for position in range(len(conditions))]
            flags = [for_each_row(expr).alias(name) for name, expr in zip(names, conditions, strict=True)]
            wanted = [pl.len(), *(pl.col(name).sum() for name in names)]
            wanted += [*(pl.col(name).null_count() for name in names), *map(to_polars, aggregates)]
            outputs = [expression.alias(str(position)) for position, expression in enumerate(wanted)]
            rows, *found = collect(self._frame.with_columns(flags).select(outputs)).row(0)
        size = len(names)
        tallies = [
            Tally(rows - true - null, null) for true, null in zip(found[:size], found[size:], strict=False)
        ]
        return Measures(rows, tallies, found[2 * size :])

    def count_bad_keys(self, key: Key) -> tuple[int, int]:
        bad = self._find_bad_keys(key)
        return int(bad["rows"].cast(pl.Int64).sum()), bad.height

    def _find_bad_keys(self, key: Key) -> pl.DataFrame:
        """Each bad key, with its number of `rows`."""
        if key not in self._bad_keys:
            with polars_errors():
                keys = self._keys(key.parts)
                self._bad_keys[key] = _repeated(keys) if key.parent is None else _orphans(keys, key)
        return self._bad_keys[key]

    def _keys(self, parts: Sequence[Expr]) -> pl.LazyFrame:
        return self._frame.filter(_complete(parts)).select(_packed(parts).alias("key"))

    def _failed(self, test: RowTest) -> pl.Expr:
        if isinstance(test.condition, Expr):
            return failed(for_each_row(test.condition), test.nulls_fail)
        parts, bad = test.condition.parts, self._find_bad_keys(test.condition)["key"]
        found = _packed(parts).is_in(bad.implode()) if len(bad) else pl.lit(False)
        return pl.when(_complete(parts)).then(found).otherwise(test.nulls_fail)

    def failing(self, test: RowTest, shown: Sequence[Expr], limit: int) -> list[tuple[Any, ...]]:
        values = {str(position): for_each_row(expr) for position, expr in enumerate(shown)}
        distinct = self._frame.filter(self._failed(test)).select(**values).unique()
        return collect(distinct.sort(list(values), nulls_last=True).head(limit)).rows()

    def _parts(
        self, frame: pl.LazyFrame, tests: Sequence[RowTest], reasons: str
    ) -> dict[Route, pl.LazyFrame]:
        names = [f"\x1f{position}" for position in range(len(tests))]
        marked = list(zip(names, tests, strict=True))

        def goes(route: Route) -> pl.Expr:
            return pl.any_horizontal(pl.lit(False), *(name for name, test in marked if test.route == route))

        frame = frame.with_columns(self._failed(test).alias(name) for name, test in marked)
        route = pl.when(goes("quarantined")).then(2).when(goes("dropped")).then(1).otherwise(0)
        frame = frame.with_columns(route.cast(pl.UInt8).alias(_ROUTE))
        parts = {name: frame.filter(pl.col(_ROUTE) == number) for number, name in enumerate(ROUTES)}
        labels = [pl.when(pl.col(name)).then(pl.lit(test.name)) for name, test in marked]
        listed = pl.concat_list(labels or [pl.lit(None, pl.String)]).list.drop_nulls()
        parts["quarantined"] = parts["quarantined"].with_columns(listed.alias(reasons))
        retyped = [exact_column(self.texts[name]).alias(name) for name in self._changed_by_typing()]
        return {
            name: part.with_columns(retyped)
            .drop(_ROUTE, *names, *self.texts.values())
            .rename(self._written_names)
            for name, part in parts.items()
        }

    def _changed_by_typing(self) -> list[str]:
        """The CSV columns that leave as the text of the file."""
        if not self.texts:
            return []
        differ = (self._is_changed(name).any().alias(name) for name in self.texts)
        found = collect(self._frame.select(differ)).row(0)
        return [name for name, differs in zip(self.texts, found, strict=True) if differs]

    def _is_changed(self, name: str) -> pl.Expr:
        values, text = exact_column(name), exact_column(self.texts[name])
        if name in self._typed:
            return loses_part_of_a_value(text, values, self.schema[name])
        return values.cast(pl.String).ne_missing(text)

    def typing(self, columns: Collection[str]) -> "PolarsEngine":
        typed = copy.copy(self)
        typed._typed = columns
        return typed

    def _numbered_parts(
        self, tests: Sequence[RowTest], reasons: str
    ) -> Iterator[tuple[Route, pl.Series, Added]]:
        for route, part in self._parts(self._frame.with_row_index(_ROW), tests, reasons).items():
            rows = collect(part.select(pl.selectors.by_name(_ROW, reasons, require_all=False)))
            yield route, rows[_ROW], (reasons, rows[reasons]) if route == "quarantined" else None

    def split(self, tests: Sequence[RowTest], reasons: str) -> dict[Route, Any]:
        if self._restore is None:
            return self._parts(self._frame, tests, reasons)
        return {
            route: self._restore(rows, added) for route, rows, added in self._numbered_parts(tests, reasons)
        }

    def write_split(self, tests: Sequence[RowTest], reasons: str, paths: Mapping[Route, Path]) -> None:
        if self._store is not None:
            for route, rows, added in self._numbered_parts(tests, reasons):
                self._store(rows, added, paths[route])
            return
        with polars_errors():
            parts = self._parts(self._frame, tests, reasons)
            # One run feeds every file, so the parts add up even where the query's rows vary between runs.
            sinks = [parts[route].sink_parquet(path, lazy=True) for route, path in paths.items()]
            pl.collect_all(sinks, engine="streaming")

    def query(self, tree: Any, tables: Mapping[str, Engine]) -> list[tuple[Any, ...]]:
        frames = {name: _on_polars(table).frame for name, table in tables.items()}
        with polars_errors():
            return collect(pl.SQLContext(frames).execute(tree.sql("postgres", comments=False)).head(2)).rows()

    def head(self, rows: int) -> "PolarsEngine":
        return self._of_rows(self._frame.head(rows))

    def without(self, tests: Sequence[RowTest]) -> "PolarsEngine":
        leaves = [self._failed(test) for test in tests if test.route != "kept"]
        return self._of_rows(self._frame.filter(~pl.any_horizontal(pl.lit(False), *leaves)))

    def _of_rows(self, frame: pl.LazyFrame) -> "PolarsEngine":
        cut = copy.copy(self)
        cut._frame, cut._bad_keys = frame, {}
        return cut

    def filter_of(self, test: RowTest, *, failing: bool) -> pl.Expr:
        return self._failed(test) if failing else ~self._failed(test)

    def to_frame(self) -> pl.DataFrame:
        return collect(self.frame)

    def expecting(self, columns: Sequence[str]) -> "PolarsEngine":
        if self.schema or collect(self._frame).height:
            return self
        return PolarsEngine(pl.LazyFrame(schema=dict.fromkeys(columns, pl.Null)), restore=self._restore)


def _on_polars(table: Engine | None) -> PolarsEngine:
    if not isinstance(table, PolarsEngine):
        raise RuleError("the other table is not on Polars. Give both tables on one engine")
    return table


def _complete(parts: Sequence[Expr]) -> pl.Expr:
    return pl.all_horizontal(for_each_row(part).is_not_null() for part in parts)


def _packed(parts: Sequence[Expr]) -> pl.Expr:
    values = [for_each_row(part).alias(str(position)) for position, part in enumerate(parts)]
    return values[0] if len(values) == 1 else pl.struct(values)


def _repeated(keys: pl.LazyFrame) -> pl.DataFrame:
    """Sorting 8 bytes a row takes a fraction of the time and memory of a hash table of the keys."""
    key = pl.col("key")
    if keys.collect_schema()["key"].is_integer():
        surplus = _surplus(collect(keys).to_series()).to_frame()
        return surplus.group_by("key").agg(rows=pl.len() + 1)
    suspects = _surplus(collect(keys.select(key.hash())).to_series()).unique()
    candidates = keys.filter(key.hash().is_in(suspects.implode())) if len(suspects) else keys.clear()
    return collect(candidates.group_by("key").agg(rows=pl.len()).filter(pl.col("rows") > 1))


def _surplus(values: pl.Series) -> pl.Series:
    """Each value, once for every time that it repeats."""
    values = values.sort()
    later = values.slice(1)
    return later.filter(later == values.slice(0, len(later)))


def _orphans(keys: pl.LazyFrame, key: Key) -> pl.DataFrame:
    known = _on_polars(key.parent)._keys(key.parent_parts)
    return collect(keys.join(known, on="key", how="anti").group_by("key").agg(rows=pl.len()))
