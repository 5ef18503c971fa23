"""Seeded random queries whose rows come in one order on every run, so that the oracle can check them."""

import random

import polars as pl
from polars import col

_NUMBERS = {
    "orders": ["order_id", "customer_id", "product_id", "quantity"],
    "orders_archive": ["order_id", "customer_id", "quantity"],
    "events": ["event_id", "customer_id", "product_id", "seconds"],
    "awkward": ["id", "ID", "a.b", "größe 📦", 'col("x")'],
}
_NAMES = ["a", "b", "c", "a_right", "quantity", "customer_id", "x, y"]


def pipeline(seed):
    """A function from the source tables to a LazyFrame of integer columns."""
    return lambda tables: _Maker(random.Random(seed), tables).frame(depth=2)


class _Maker:
    def __init__(self, rng, tables):
        self.rng, self.tables = rng, tables

    def frame(self, depth):
        table = self.rng.choice(list(_NUMBERS))
        frame = getattr(self.tables, table).select(_NUMBERS[table])
        for _ in range(self.rng.randint(1, 2 + depth)):
            names = frame.collect_schema().names()
            steps = [self.one_frame] * 3 + [self.join, self.stack] * (depth > 0)
            frame = self.rng.choice(steps)(frame, names, depth)
        return frame

    def number(self, names, depth=2):
        if depth == 0 or self.rng.random() < 0.2:
            return col(self.rng.choice(names))
        a, b, c = (self.number(names, depth - 1) for _ in range(3))
        pair = pl.struct(p=a, q=b)
        swapped = pl.when(c > 3).then(pair).otherwise(pl.struct(p=b, q=c))
        made = self.rng.choice(
            [
                lambda: a + b,
                lambda: a % 5,
                lambda: pl.when(a > 4).then(b).otherwise(c),
                lambda: pl.coalesce(a, b),
                lambda: a.cum_sum(),
                lambda: a - b.max(),
                lambda: col(names[0]).sum().over(col(names[-1]) % 3),
                lambda: a + b.filter(c > 2).sum(),
                lambda: a.sort_by(b, maintain_order=True),
                lambda: a.shift(1, fill_value=b.first()),
                lambda: a.map_elements(abs, return_dtype=pl.Int64),
                lambda: pl.concat_list(a, b).list.eval(pl.element() * 2).list.sum(),
                lambda: pl.fold(a, lambda x, y: x + y, [b]),
                lambda: pair.shift().struct.field("q"),
                lambda: swapped.struct.field("p"),
                lambda: pair.struct.rename_fields(["q", "p"]).struct.field("p"),
                lambda: pl.when(c > 3).then(pair).struct.with_fields(r=pl.lit(1)).struct.field("r"),
                lambda: pair.struct.with_fields(r=pl.field("p") + c).struct.field("r"),
                lambda: pl.coalesce(pl.when(c > 3).then(pair), pl.struct(p=b, q=a)).struct.field("q"),
                lambda: pl.concat_list(pair, swapped).list.get(c % 2).struct.field("p"),
            ]
        )
        return made().cast(pl.Int64)

    def one_frame(self, frame, names, _):
        rng = self.rng
        a, b = self.number(names), self.number(names)
        new, other = rng.sample(_NAMES, 2)
        key = rng.choice(names)
        first, second = a.alias(new), b.alias(other)
        return rng.choice(
            [
                lambda: frame.with_columns(first, second),
                lambda: frame.select(first, second),
                lambda: frame.filter(a % 3 > 0),
                lambda: frame.sort(a, maintain_order=True).head(40),
                lambda: frame.unique(key, keep="last", maintain_order=True),
                lambda: frame.drop_nulls(key),
                lambda: frame.group_by((col(key) % 4).alias(new), maintain_order=True).agg(
                    col(names[-1]).sum().alias(other)
                ),
                lambda: frame.group_by(key, maintain_order=True).head(2) if len(names) > 1 else frame,
                lambda: frame.select(first.filter(b % 2 == 0)).with_columns(
                    pl.len().cast(pl.Int64).alias(other)
                ),
                lambda: frame.select(first.unique(maintain_order=True)),
                lambda: frame.select(s=pl.struct(first, second)).unnest("s"),
                lambda: frame.select(pl.concat_list(a, b).alias(new), second).explode(new),
                lambda: frame.rename(dict(zip(names, reversed(names), strict=True))),
                lambda: frame.select(first, second).unpivot().drop("variable").head(90),
                lambda: frame.cache(),
            ]
        )()

    def join(self, frame, names, depth):
        rng = self.rng
        other = frame if rng.random() < 0.2 else self.frame(depth - 1)
        right_names = other.collect_schema().names()
        how = rng.choice(["inner", "left", "right", "full", "semi", "anti"])
        joined = frame.join(
            other,
            left_on=rng.choice(names),
            right_on=rng.choice(right_names),
            how=how,
            coalesce=None if how in ("semi", "anti") else rng.choice([None, True, False]),
            suffix=rng.choice(["_right", f"_{rng.randrange(1000)}"]),
            maintain_order="right_left" if how == "right" else "left_right",
        )
        return joined.head(80)

    def stack(self, frame, names, depth):
        return pl.concat([frame, self.frame(depth - 1)], how="diagonal")
