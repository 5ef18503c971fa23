"""Seeded random Polars pipelines, as source code, over the tables of `tests.support.promise`."""

import re
from itertools import count
from random import Random

import polars as pl

from tests.support.promise import TABLES

TYPES = {
    "int": pl.Int64, "float": pl.Float64, "text": pl.String, "date": pl.Date, "bool": pl.Boolean,
    "list": pl.List(pl.Int64), "struct": pl.Struct({"p": pl.Int64, "q": pl.String}),
}  # fmt: skip

# `<int>` is any expression of that kind, `[int]` the name of such a column, and `[any]` any plain column's.
EXPRESSIONS = {
    "int": [
        "(<int> + <int>)", "(<int> * 2 - <int>)", "<int>.abs()", "<int>.fill_null(<int>)",
        "pl.coalesce(<int>, <int>)", "pl.when(<bool>).then(<int>).otherwise(<int>)",
        "pl.when(<bool>).then(1).when(<bool>).then(<int>)", "pl.max_horizontal(<int>, <int>)",
        "pl.sum_horizontal(<int>, <int>)", "<int>.cum_sum()", "<int>.shift(1)", "<int>.diff()",
        "<int>.sum().over([any])", "<int>.cum_max().over([any], order_by=[int])",
        "(<int> - <int>.filter(<bool>).max())", "<int>.sort_by([any], maintain_order=True)",
        "<int>.reverse()", "<int>.rank('dense').cast(pl.Int64)", "<text>.str.len_chars().cast(pl.Int64)",
        "<int>.forward_fill()", "<date>.dt.day().cast(pl.Int64)", "<list>.list.sum()",
        "<list>.list.get(<int> % 2, null_on_oob=True)", "<struct>.struct.field('p')",
        "pl.struct(m=<int>, n=<int>).struct.field('n')", "<int>.rolling_sum(2)",
        "<struct>.struct.with_fields(r=pl.field('p') + <int>).struct.field('r')",
        "<int>.clip(0, <int>.abs())", "<struct>.struct.rename_fields(['q', 'p']).struct.field('q')",
        "<int>.replace({1: 7})", "<int>.map_elements(lambda v: v + 1, return_dtype=pl.Int64)",
        "pl.len().over([any]).cast(pl.Int64)",
        "pl.struct(m=<int>, n=<int>).map_elements(lambda v: v['m'], return_dtype=pl.Int64)",
        "pl.fold(pl.lit(0, pl.Int64), lambda p, q: p + q, [<int>, <int>])",
        "(<date> - <date>).dt.total_days()", "pl.struct(m=<int>, n=<int>).sort().struct.field('n')",
        "(<int> + pl.struct(m=<int>, n=<int>).n_unique())", "<int>.gather(<int>.arg_sort())",
        "pl.int_range(pl.len()).over([any])",
    ],
    "float": ["(<float> * <int>)", "<int>.mean().over([any])", "<float>.round(0)", "(<int> / 4)"],
    "text": [
        "<text>.str.to_uppercase()", "(<text> + <text>)", "pl.concat_str(<text>, <int>, separator='-')",
        "pl.format('{}:{}', <text>, <date>)", "<int>.cast(pl.String)", "<struct>.struct.field('q')",
        "<text>.str.slice(0, <int>.abs())", "<text>.str.split('e').list.first()", "<date>.dt.strftime('%m')",
        "<int>.replace_strict({1: 'one'}, default=<text>, return_dtype=pl.String)",
    ],
    "date": ["(<date> + pl.duration(days=<int> % 40))", "<date>.dt.month_end()", "<date>.min().over([any])"],
    "bool": [
        "(<int> > <int>)", "(<int> <= 22)", "<int>.is_between(2, <int>)", "<text>.str.contains('e')",
        "<int>.is_null()", "<int>.is_in([1, 2, 3])", "<int>.is_in(<list>)", "(<bool> | <bool>)",
        "(<bool> & ~<bool>)", "<int>.is_duplicated()", "<text>.is_first_distinct()",
        "pl.any_horizontal(<bool>, <bool>)", "(<int> >= <int>.mean().over([any]))", "(<struct> == <struct>)",
        "<struct>.is_null()",
    ],
    "list": [
        "pl.concat_list(<int>, <int>)", "pl.concat_list(<list>, <list>)",
        "<list>.list.eval(pl.element() * 2)", "<list>.list.sort()",
        "<list>.list.head(<int>.abs().fill_null(1))", "<int>.over([any], mapping_strategy='join')",
    ],
    "struct": [
        "pl.struct(p=<int>, q=<text>)", "<struct>.struct.with_fields(p=<int>)", "<struct>.shift(1)",
        "pl.when(<bool>).then(<struct>).otherwise(<struct>)", "pl.coalesce(<struct>, <struct>)",
    ],
}  # fmt: skip
AGGREGATES = [
    "<int>.sum()", "pl.len().cast(pl.Int64)", "<text>.n_unique().cast(pl.Int64)",
    "<int>.filter(<bool>).max()", "<float>.mean()", "<text>.sort_by([any], maintain_order=True).first()",
    "<int>", "<int>.sort().head(2)", "<bool>.any()", "<date>.max()", "(<int>.max() - <int>.min())",
    "<struct>.last()", "<int>.drop_nulls().first()", "<int>.top_k_by([int], 1).sum()", "<text>.str.join(',')",
]  # fmt: skip
# `<agg>` is any aggregate, `[new]` a fresh name, `[key]` one column throughout,
# `$` the frame and `@` another.
STEPS = [
    *["$.with_columns(<some>.alias([new]), <some>.alias([new]))"] * 4,
    *["$.select([any], <some>.alias([new]), <some>.alias([new]), <int>.alias([new]))"] * 2,
    "$.with_columns(<int>.alias([int]))", "$.with_columns(cs.integer() + 1)",
    "$.select(cs.numeric(), cs.string())", "$.with_columns(pl.sum_horizontal(cs.integer()).alias([new]))",
    "$.select(pl.exclude([any]))", "$.drop([any])",
    "$.with_columns(cs.string().str.to_lowercase().name.suffix([new]))", "$.rename({[any]: [new]})",
    "$.filter(<bool>)", "$.remove(<bool>)", "$.drop_nulls([any])", "$.head(7)", "$.slice(1, 9)",
    "$.reverse()", "$.sort([any], <int>, maintain_order=True)", "$.top_k(6, by=[int])", "$.gather_every(2)",
    "$.shift(1)", "$.unique([any], keep='first', maintain_order=True)", "$.select([int], [text]).unique()",
    "$.fill_null(0)", "$.with_row_index([new])", "$.explode([list])", "$.unnest([struct])", "$.cache()",
    "$.select(cs.numeric()).sum()", "$.with_columns(<struct>.struct.unnest())", "$.cast({[int]: pl.Float64})",
    "$.select(<list>.explode().alias([new]))",
    "$.select(<int>.filter(<bool>).alias([new]), <int>.sum().alias([new]))",
    "$.select(<int>.value_counts(sort=True).alias([new]))", "$.select(<int>.unique().sort().alias([new]))",
    *[f"$.group_by([any], maintain_order=True).agg({', '.join(['<agg>.alias([new])'] * 3)})"] * 2,
    "$.group_by((<int> % 3).alias([new])).agg(<agg>.alias([new]), <agg>.alias([new]))",
    "$.group_by([any], maintain_order=True).head(2)", "$.group_by([any], maintain_order=True).first()",
    "$.group_by([any], maintain_order=True).having(<int>.sum() > 3).agg(<agg>.alias([new]))",
    "$.drop_nulls([key]).sort([key]).rolling([key], period='3i').agg(<agg>.alias([new]))",
    "$.drop_nulls([key]).sort([key]).group_by_dynamic([key], every='4i').agg(<agg>.alias([new]))",
    "$.unpivot(cs.integer(), index=[text], variable_name=[new], value_name=[new])",
    "$.pivot([int], on_columns=[1, 2], index=[text], values=[float], aggregate_function='sum')",
    "$.map_batches(lambda frame: frame.reverse())",
]  # fmt: skip
_ORDERED = "suffix=[new], maintain_order='left_right'"
JOINS = [
    *(f"$.join(@, left_on=[int], right_on=[@int], how='{how}', {_ORDERED})"
      for how in ("inner", "left", "right", "full")),
    *(f"$.join(@, left_on=[int], right_on=[@int], how='{how}')" for how in ("semi", "anti", "left")),
    *(f"$.join(@, on='k', how='{how}', coalesce={merged}, {_ORDERED})"
      for how in ("inner", "left", "right", "full") for merged in (True, False)),
    f"$.join(@, left_on=<int> % 4, right_on=[@int], {_ORDERED})",
    f"$.join(@.head(2), how='cross', {_ORDERED})",
    "$.join_where(@.select(pl.all().name.prefix('w')), pl.col([int]) > pl.col('w' + [@int]))",
    "$.sort([key]).join_asof(@.sort('k'), left_on=[key], right_on='k', suffix=[new])",
    "$.sort('k').join_asof(@.sort('k'), on='k', by='f', suffix=[new], check_sortedness=False)",
    "pl.concat([$, @], how='diagonal_relaxed')", "pl.concat([$, $.with_columns(<int>.alias([int]))])",
    "pl.concat([$.head(2), @.head(2).select(pl.all().name.prefix([new]))], how='horizontal')",
    "$.update(@.select('k', 'a'), on='k')",
    "$.sort('k').merge_sorted($.with_columns(<int>.alias('a')).sort('k'), 'k')",
]  # fmt: skip
_SLOT = re.compile(rf"<(\w+)>|\[(@?(?:{'|'.join(TYPES)}|any|new|key))\]")
_NESTED = (TYPES["list"], TYPES["struct"])


def random_pipeline(seed, schema):
    """A module with the step `result`. Only steps that Polars accepts for `schema` are kept."""
    generator = _Generator(seed, schema)
    last = generator.pipeline(generator.chance.randint(2, 5), may_join=True)
    body = "".join(f"    {line}\n" for line in [*generator.lines, f"return {last}"])
    return (
        "import polars as pl\nimport polars.selectors as cs\nimport lineagekit\n\n"
        f"@lineagekit.dataset('result', inputs={ {name: name for name in TABLES} })\n"
        f"def result({', '.join(TABLES)}):\n{body}"
    )


class _Generator:
    def __init__(self, seed, schema):
        self.chance, self._numbers, self.lines = Random(seed), count(1), []
        self.pick = self.chance.choice
        self.frames = {"pl": pl, "cs": pl.selectors} | {name: pl.LazyFrame(schema=schema) for name in TABLES}

    def pipeline(self, steps, may_join):
        name = self.pick(TABLES)
        for _ in range(steps):
            is_join = may_join and self.chance.random() < 0.3
            other = self.pipeline(self.pick([0, 1, 2]), may_join=False) if is_join else name
            name = self.extended(name, other, JOINS if is_join else STEPS)
        return name

    def extended(self, name, other, templates):
        for _ in range(10):
            try:
                self.columns, self.other_columns = (self.frames[n].collect_schema() for n in (name, other))
                self.key = self.column("int", self.columns)
                code = self.fill(self.pick(templates), 2).replace("$", name).replace("@", other)
                frame = eval(code, self.frames)
                is_sound = (
                    frame.collect_schema() == frame.collect().schema and len(frame.collect_schema()) > 0
                )
            except (
                pl.exceptions.PolarsError,
                pl.exceptions.PanicException,
                IndexError,
                TypeError,
                ValueError,
            ):
                continue
            if is_sound:
                self.frames[new := f"f{next(self._numbers)}"] = frame
                self.lines.append(f"{new} = {code}")
                return new
        return name

    def fill(self, template, depth):
        return _SLOT.sub(lambda slot: self.value(slot[1], depth) if slot[1] else self.name(slot[2]), template)

    def name(self, kind):
        if kind in ("new", "key"):
            return self.key if kind == "key" else f"'n{next(self._numbers)}'"
        return self.column(kind.lstrip("@"), self.other_columns if "@" in kind else self.columns)

    def column(self, kind, columns):
        """Raises `IndexError` if there is none."""
        fitting = (t not in _NESTED if kind == "any" else t == TYPES[kind] for t in columns.values())
        return repr(self.pick([name for name, fits in zip(columns, fitting, strict=True) if fits]))

    def value(self, kind, depth):
        if kind == "agg":
            return self.fill(self.pick(AGGREGATES), 1)
        kind = self.pick(["int", "int", *TYPES]) if kind == "some" else kind
        if (depth > 0 and self.chance.random() < 0.35 * depth) or (
            depth > -2 and TYPES[kind] not in self.columns.values()
        ):
            return self.fill(self.pick(EXPRESSIONS[kind]), depth - 1)
        return f"pl.col({self.column(kind, self.columns)})"
