"""Seeded random DuckDB statements over the tables of `tests.support.promise`."""

import re
from itertools import count
from random import Random
from typing import NamedTuple

from tests.support.promise import COLUMNS, TABLES

# `<int>` is any expression of that kind, and `[int]` a column of it.
SCALARS = {
    "int": [
        "(<int> + <int>)", "(<int> - 2 * <int>)", "abs(<int>)", "(<int> % 3)", "coalesce(<int>, <int>)",
        "nullif(<int>, <int>)", "greatest(<int>, <int>)", "length(<text>)", "day(<date>)", "len(<list>)",
        "CASE WHEN <bool> THEN <int> ELSE <int> END", "CASE <int> WHEN 1 THEN <int> WHEN <int> THEN 0 END",
        "if(<bool>, <int>, <int>)", "(<list>)[1]", "list_extract(<list>, <int>)", "(<struct>).p",
        "struct_extract(<struct>, 'p')", "date_diff('day', <date>, <date>)", "CAST(<bool> AS BIGINT)",
        "CAST(floor(<float>) AS BIGINT)", "list_max(<list>)", "({'m': <int>, 'n': <int>}).n",
        "({'m': {'z': <int>, 'w': <text>}, 'n': <int>}).m.z", "extract(month FROM <date>)",
        "(struct_insert(<struct>, r := <int>)).r", "(MAP {'m': <int>, 'n': <int>})['m']",
    ],
    "float": ["(<float> * <int>)", "round(<float> + <float>, 1)", "CAST(<int> AS DOUBLE)"],
    "text": [
        "upper(<text>)", "(<text> || <text>)", "concat_ws('-', <text>, <int>)", "substring(<text>, 1, <int>)",
        "CAST(<int> AS VARCHAR)", "(<struct>).q", "(<struct>)['q']", "replace(<text>, 'a', <text>)",
        "strftime(<date>, '%Y-%m')", "CASE WHEN <bool> THEN <text> END", "trim(<text>)",
        "(json_object('m', <text>, 'n', <int>) ->> '$.m')",
    ],
    "date": ["(<date> + CAST(<int> % 50 AS INTEGER))", "least(<date>, <date>)", "last_day(<date>)"],
    "bool": [
        "(<int> > <int>)", "(<int> <= 22)", "(<int> BETWEEN 2 AND <int>)", "(<text> LIKE '%e%')",
        "(<int> IS NULL)", "(<int> IN (1, 2, <int>))", "(<bool> OR <bool>)", "(<bool> AND <bool>)",
        "(NOT <bool>)", "(<date> >= DATE '2024-01-05')", "(<text> IS DISTINCT FROM <text>)",
        "list_contains(<list>, <int>)",
    ],
    "list": [
        "list_value(<int>, <int>)", "list_concat(<list>, <list>)",
        "list_transform(<list>, lambda e: e + [int])", "list_filter(<list>, lambda e: e > [int])",
        "(<list>)[1:2]", "list_sort(<list>)", "([e * [int] FOR e IN <list> IF e <> [int]])",
    ],
    "struct": [
        "{'p': <int>, 'q': <text>}", "struct_pack(p := <int>, q := <text>)",
        "CASE WHEN <bool> THEN <struct> ELSE <struct> END", "coalesce(<struct>, <struct>)",
    ],
}  # fmt: skip
LITERALS = {
    "int": "CAST(3 AS BIGINT)", "float": "CAST(1.5 AS DOUBLE)", "text": "lower('E')",
    "date": "DATE '2024-02-01'", "bool": "TRUE", "list": "list_value(1, 2)",
    "struct": "{'p': 1, 'q': 'z'}",
}  # fmt: skip
AGGREGATES = [
    ("int", "CAST(sum(<int>) AS BIGINT)"), ("int", "count(*)"), ("int", "count(DISTINCT <text>)"),
    ("int", "max(<int>) FILTER (WHERE <bool>)"), ("int", "count(*) FILTER (WHERE <bool>)"),
    ("float", "avg(<float>)"), ("text", "min(<text>)"), ("text", "string_agg(<text>, ',' ORDER BY [int])"),
    ("int", "arg_max(<int>, <date>)"), ("list", "list(<int> ORDER BY [text])"), ("bool", "bool_or(<bool>)"),
    ("int", "(max(<int>) - min(<int>))"), ("struct", "max(<struct>)"),
    ("int", "(max({'m': <int>, 'n': <int>})).n"),
    ("float", "percentile_cont(0.5) WITHIN GROUP (ORDER BY <float>)"),
]  # fmt: skip
WINDOWS = [
    ("int", "row_number() OVER (PARTITION BY [bool] ORDER BY [int], [text])"),
    ("int", "rank() OVER (ORDER BY <int>)"), ("int", "lag(<int>, 1, [int]) OVER (ORDER BY [date], [int])"),
    ("int", "max(<int>) OVER (PARTITION BY <text>)"),
    ("int", "min(<int>) FILTER (WHERE <bool>) OVER (ORDER BY [int] ROWS 2 PRECEDING)"),
    ("text", "first_value(<text> IGNORE NULLS) OVER (PARTITION BY [int] ORDER BY [float] DESC)"),
    ("int", "count(*) OVER ()"), ("struct", "lead(<struct>) OVER (ORDER BY [int])"),
]  # fmt: skip
JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"]
SET_OPERATIONS = ["UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT"]
KINDS = ["int", "int", "int", "text", *SCALARS]
_SLOT = re.compile(rf"<({'|'.join(SCALARS)})>|\[({'|'.join(SCALARS)})\]")


class Relation(NamedTuple):
    """SQL, and the kind of each column under the name by which the next clause can read it."""

    sql: str
    columns: dict[str, str]


def random_statement(seed):
    """A query, or now and then a statement that changes the table `target`."""
    return _Generator(seed).statement()


class _Generator:
    def __init__(self, seed):
        self.chance, self._numbers, self.ctes = Random(seed), count(1), {}
        self.pick = self.chance.choice

    def name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def maybe(self, chance):
        return self.chance.random() < chance

    def fill(self, template, scope, depth=1):
        return _SLOT.sub(
            lambda slot: self.value(slot[1] or slot[2], scope, depth if slot[1] else 0), template
        )

    def value(self, kind, scope, depth):
        if depth and self.maybe(0.5):
            return self.fill(self.pick(SCALARS[kind]), scope, depth - 1)
        return self.pick([name for name, its_kind in scope.items() if its_kind == kind] or [LITERALS[kind]])

    def statement(self):
        sql = (self.change() if self.maybe(0.15) else self.query(self.pick([1, 2, 2, 3])).sql) + ";"
        ctes = ",\n".join(f"{name} AS ({cte.sql})" for name, cte in self.ctes.items())
        return f"WITH RECURSIVE {ctes}\n{sql}" if "walk" in ctes else f"WITH {ctes}\n{sql}" if ctes else sql

    def change(self):
        source = self.source(1)
        both = source.columns | {f"target.{name}": kind for name, kind in COLUMNS.items()}
        on = self.fill("target.k = [int]", source.columns)
        sets = self.fill("a = <int>, s = <text>", both, 2)
        values = self.fill("<int>, <text>", source.columns, 2)
        return self.pick([
            f"INSERT INTO target (b, u) SELECT {values} FROM {source.sql}",
            f"UPDATE target SET {sets} FROM {source.sql} WHERE {on}",
            f"DELETE FROM target USING {source.sql} WHERE {on} AND {self.value('bool', both, 1)}",
            f"MERGE INTO target USING {source.sql} ON {on} WHEN MATCHED AND {self.value('bool', both, 1)} "
            f"THEN UPDATE SET {sets} WHEN NOT MATCHED THEN INSERT (b, s) VALUES ({values})",
        ])  # fmt: skip

    def query(self, depth, kinds=None):
        """With `kinds`, it has one column of each."""
        if kinds:
            return self.select(depth, kinds)
        shapes = (
            [self.select] * 5 + [self.grouped] * 2 + [self.starred, self.set_operation, self.set_operation]
        )
        return self.pick([*shapes, self.reshaped, self.named_window])(depth)

    def source(self, depth):
        alias = self.name("r")
        if depth <= 0 or self.maybe(0.3):
            name = self.pick([*TABLES, *self.ctes])
            inner = Relation(name, self.ctes[name].columns if name in self.ctes else COLUMNS)
        else:
            inner = self.query(depth - 1)
            if self.maybe(0.4):
                self.ctes[name := self.name("cte")] = inner
            else:
                name = f"({inner.sql})"
            inner = inner._replace(sql=name)
        columns, renaming = inner.columns, ""
        if self.maybe(0.1):
            columns = {self.name("n"): kind for kind in columns.values()}
            renaming = f"({', '.join(columns)})"
        return Relation(f"{inner.sql} AS {alias}{renaming}", {f"{alias}.{n}": k for n, k in columns.items()})

    def joined(self, depth):
        left = self.source(depth)
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            left = self.pick([self.join_on] * 4 + [self.join_using, self.unnested, self.lateral])(left, depth)
        return left

    def join_on(self, left, depth):
        right, join = self.source(depth - 1), self.pick([*JOINS, "ASOF LEFT JOIN"])
        on = f"{self.value('int', left.columns, 0)} = {self.value('int', right.columns, 0)}"
        if join.startswith("ASOF") and "int" in set(left.columns.values()) & set(right.columns.values()):
            on = on.replace(" = ", " >= ")
        else:
            join = join.removeprefix("ASOF ")
            on += f" AND {self.value('bool', right.columns, 1)}" if self.maybe(0.2) else ""
        kept = {} if join in ("SEMI JOIN", "ANTI JOIN") else right.columns
        return Relation(f"{left.sql} {join} {right.sql} ON {on}", left.columns | kept)

    def join_using(self, left, depth):
        if [name.rpartition(".")[2] for name in left.columns].count("k") != 1:
            return self.join_on(left, depth)
        alias = self.name("r")
        right = {f"{alias}.{name}": kind for name, kind in COLUMNS.items()}
        sql = f"{left.sql} {self.pick(JOINS[:4])} {self.pick(TABLES)} AS {alias} USING (k)"
        return Relation(sql, left.columns | right)

    def unnested(self, left, depth):
        alias, items = self.name("r"), self.value("list", left.columns, 1)
        return Relation(
            f"{left.sql} CROSS JOIN unnest({items}) AS {alias}(v)", left.columns | {f"{alias}.v": "int"}
        )

    def lateral(self, left, depth):
        alias, inner = self.name("r"), self.source(0)
        item = f"{self.value('int', inner.columns, 1)} + {self.value('int', left.columns, 0)}"
        sql = f"SELECT {item} AS v FROM {inner.sql} WHERE {self.correlation(inner, left.columns)}"
        return Relation(
            f"{left.sql} CROSS JOIN LATERAL ({sql}) AS {alias}", left.columns | {f"{alias}.v": "int"}
        )

    def correlation(self, inner, scope):
        return f"{self.value('int', inner.columns, 0)} = {self.value('int', scope, 0)}"

    def subquery(self, kind, scope):
        inner = self.source(0)
        where, item = self.correlation(inner, scope), self.value("int", inner.columns, 1)
        if kind == "int":
            return f"(SELECT max({item}) FROM {inner.sql}{f' WHERE {where}' if self.maybe(0.7) else ''})"
        return self.pick([
            f"({self.pick(['', 'NOT '])}EXISTS (SELECT {item} FROM {inner.sql} WHERE {where}))",
            f"({self.value('int', scope, 0)} IN (SELECT {item} FROM {inner.sql}))",
            f"({self.value('int', scope, 0)} > ANY (SELECT {item} FROM {inner.sql}))",
        ])  # fmt: skip

    def item(self, kind, scope):
        windows = [template for its_kind, template in WINDOWS if its_kind == kind]
        if windows and self.maybe(0.12):
            return self.fill(self.pick(windows), scope)
        return (
            self.subquery(kind, scope)
            if kind in ("int", "bool") and self.maybe(0.1)
            else self.value(kind, scope, 2)
        )

    def where(self, scope):
        condition = self.subquery("bool", scope) if self.maybe(0.25) else self.value("bool", scope, 1)
        return f" WHERE {condition}" if self.maybe(0.3) else ""

    def select(self, depth, kinds=None):
        source = self.joined(depth)
        scope = source.columns | ({"k": "int"} if source.sql.endswith("USING (k)") else {})
        columns = {
            self.name("c"): kind for kind in kinds or self.chance.choices(KINDS, k=self.pick([3, 4, 6]))
        }
        items = [f"{self.item(kind, scope)} AS {name}" for name, kind in columns.items()]
        if not kinds and self.maybe(0.15):
            earlier = {} if "SELECT" in items[0] else dict([next(iter(columns.items()))])
            extra = self.pick(["unnest(<list>)", "[int] + 1"])
            columns[name := self.name("c")] = "int"
            items.append(f"{self.fill(extra, scope if 'unnest' in extra else earlier)} AS {name}")
        distinct = self.pick([""] * 14 + ["DISTINCT ", self.fill("DISTINCT ON ([int] % 5) ", scope)])
        sql = f"SELECT {distinct}{', '.join(items)} FROM {source.sql}{self.where(scope)}"
        if self.maybe(0.08):
            sql += self.fill(" QUALIFY rank() OVER (PARTITION BY [bool] ORDER BY [int]) <= 3", scope)
        if self.maybe(0.15):
            key = self.pick(["1", self.pick(list(columns)), self.fill("[int] + 0", scope), "ALL"])
            sql += f" ORDER BY {key}{self.pick(['', ' LIMIT 6'])}"
        return Relation(sql, columns)

    def grouped(self, depth):
        source = self.joined(depth)
        keys = self.chance.sample(list(source.columns), min(len(source.columns), self.pick([0, 1, 1, 2])))
        measures = [(kind, self.fill(sql, source.columns)) for kind, sql in self.chance.sample(AGGREGATES, 3)]
        items = {self.name("c"): item for item in [*((source.columns[key], key) for key in keys), *measures]}
        listed, aliases = ", ".join(keys), ", ".join(list(items)[: len(keys)])
        places = ", ".join(str(place + 1) for place in range(len(keys)))
        by = self.pick(
            [listed, aliases, places, "ALL", f"ROLLUP ({listed})", f"GROUPING SETS (({listed}), ())"]
        )
        sql = (
            f"SELECT {', '.join(f'{item} AS {name}' for name, (_, item) in items.items())} FROM {source.sql}"
        )
        sql += self.where(source.columns) + (f" GROUP BY {by}" if keys else "")
        sql += self.fill(" HAVING max([int]) > 2", source.columns) if self.maybe(0.2) else ""
        return Relation(sql, {name: kind for name, (kind, _) in items.items()})

    def starred(self, depth):
        source = self.source(depth)
        columns = {name.partition(".")[2]: kind for name, kind in source.columns.items()}
        name, new = self.pick(list(columns)), self.name("c")
        star, columns = self.pick([
            ("*", columns),
            (f"* REPLACE ({self.value(columns[name], source.columns, 2)} AS {name})", columns),
            (f"* RENAME ({name} AS {new})", {new if n == name else n: kind for n, kind in columns.items()}),
            (
                f"* EXCLUDE ({name}), {self.value('int', columns, 2)} AS {new}",
                {n: kind for n, kind in columns.items() if n != name} | {new: "int"},
            ),
        ])  # fmt: skip
        return Relation(f"SELECT {star} FROM {source.sql}{self.where(source.columns)}", columns)

    def named_window(self, depth):
        source, columns = self.source(depth), {self.name("c"): "int" for _ in range(3)}
        sql = "SELECT [int] AS {}, max([int]) OVER w AS {}, min([int]) OVER (w ORDER BY [date]) AS {}"
        window = self.fill("WINDOW w AS (PARTITION BY [text])", source.columns)
        return Relation(
            f"{self.fill(sql.format(*columns), source.columns)} FROM {source.sql} {window}", columns
        )

    def set_operation(self, depth):
        left = self.query(depth - 1)
        if self.maybe(0.25):
            right = self.query(depth - 1)
            return Relation(f"({left.sql}) UNION ALL BY NAME ({right.sql})", left.columns | right.columns)
        right = self.query(depth - 1, list(left.columns.values()))
        return Relation(f"({left.sql}) {self.pick(SET_OPERATIONS)} ({right.sql})", left.columns)

    def reshaped(self, depth):
        first, second, third = (self.name("c") for _ in range(3))
        source = self.source(depth)
        items = self.fill(f"<int> AS {first}, <int> AS {second}, <int> AS {third}", source.columns)
        inner, one, two = f"SELECT {items} FROM {source.sql}", self.name("c"), self.name("c")
        if self.maybe(0.33):
            pivot = f"PIVOT (max({third}) FOR {second} IN (1 AS {one}, 2 AS {two}))"
            return Relation(f"SELECT * FROM ({inner}) {pivot}", dict.fromkeys([first, one, two], "int"))
        if self.maybe(0.5):
            unpivot = f"UNPIVOT ({two} FOR {one} IN ({second}, {third}))"
            return Relation(f"SELECT * FROM ({inner}) {unpivot}", {first: "int", one: "text", two: "int"})
        walk, columns = self.name("walk"), dict.fromkeys([first, second, third, one], "int")
        step = f"SELECT {second}, {third}, {first} + 1, {one} + 1 FROM {walk} WHERE {one} < 2"
        self.ctes[walk] = Relation(f"SELECT *, 0 AS {one} FROM ({inner}) UNION ALL {step}", columns)
        return Relation(f"SELECT {first}, {one} FROM {walk}", {first: "int", one: "int"})
