"""Expressions: conditions, windows, horizontal functions, nested types, namespaces, Python code."""

import polars as pl
import polars.selectors as cs
from polars import col

from tests.support.polars_cases.tables import case, copied


@case(
    columns={"due": ["orders.status", "orders.amount", "orders.quantity", "orders.discount"]},
    rows=[],
)
def when_chain(t):
    return t.orders.select(
        due=pl.when(col("status") == "refunded")
        .then(-col("amount"))
        .when(col("quantity") > 3)
        .then(col("discount"))
        .otherwise(0)
    )


@case(columns={"a": ["orders.status", "orders.amount"], "b": ["orders.status"]}, rows=[])
def then_takes_a_string_as_a_column(t):
    paid = pl.when(col("status") == "paid")
    return t.orders.select(a=paid.then("amount"), b=paid.then(pl.lit("amount")))


@case(columns={"zero": ["orders.quantity"], "same": ["orders.amount"]}, rows=[])
def no_algebraic_simplification(t):
    return t.orders.select(zero=col("quantity") * 0, same=col("amount") - col("amount"))


@case(
    columns={
        "capped": ["orders.quantity", "orders.product_id"],
        "inside": ["orders.order_id", "orders.quantity", "orders.amount"],
        "filled": ["orders.discount", "orders.amount"],
        "known": ["orders.customer_id", "orders.product_id"],
    },
    rows=[],
)
def columns_as_arguments(t):
    return t.orders.select(
        capped=col("quantity").clip(upper_bound=col("product_id")),
        inside=col("order_id").is_between("quantity", "amount"),
        filled=col("discount").fill_null(col("amount").mean()),
        known=col("customer_id").is_in(col("product_id").implode()),
    )


@case(
    columns={"zone": ["customers.country", "customers.status"], "code": ["customers.status"]},
    rows=[],
)
def replace_with_a_default_column(t):
    return t.customers.select(
        zone=col("country").replace_strict({"DE": "EU", "FR": "EU"}, default=col("status")),
        code=col("status").replace({"active": "A"}),
    )


@case(
    columns={
        "order_id": ["orders.order_id"],
        "share": ["orders.amount", "orders.customer_id"],
        "peers": ["orders.status", "orders.ordered_on"],
    },
    rows=[],
)
def over_partitions(t):
    return t.orders.select(
        "order_id",
        share=col("amount") / col("amount").sum().over("customer_id"),
        peers=pl.len().over("status", col("ordered_on").dt.month()),
    )


@case(
    columns={
        "running": ["events.seconds", "events.customer_id", "events.ts"],
        "previous": ["events.kind", "events.customer_id", "events.event_id"],
    },
    rows=[],
)
def over_with_order_by(t):
    return t.events.select(
        running=col("seconds").cum_sum().over("customer_id", order_by="ts"),
        previous=col("kind").shift().over("customer_id", order_by="event_id"),
    )


@case(columns=copied("orders", "order_id"), rows=["orders.amount", "orders.customer_id"])
def window_inside_a_filter(t):
    return t.orders.filter(col("amount").rank("ordinal").over("customer_id") == 1).select("order_id")


@case(
    columns={"name": ["products.name", "products.price"], "category": ["products.category"]},
    rows=[],
)
def sort_by_moves_one_column_only(t):
    return t.products.select(col("name").sort_by("price", maintain_order=True), "category")


@case(
    columns={
        "smooth": ["events.seconds"],
        "recent": ["events.product_id", "events.ts"],
        "carts": ["events.kind", "events.ts"],
        "step": ["events.event_id"],
    },
    rows=[],
)
def rolling_expressions(t):
    return t.events.select(
        smooth=col("seconds").rolling_mean(3, min_samples=1),
        recent=col("product_id").rolling_max_by("ts", "1h"),
        carts=(col("kind") == "cart").sum().rolling(index_column="ts", period="1d"),
        step=col("event_id").diff(),
    )


@case(
    columns={"dearest": ["products.name", "products.price"], "toys": ["products.price", "products.category"]},
    rows=[],
)
def scalars_from_a_whole_frame(t):
    return t.products.select(
        dearest=col("name").get(col("price").arg_max()),
        toys=col("price").filter(col("category") == "toys").sum(),
    )


@case(columns={"amount": ["orders.amount", "orders.status"], "one": []}, rows=["orders.status"])
def expression_filter_sets_the_height(t):
    """An expression that changes the height of a `select` also yields row inputs: `one` grows."""
    return t.orders.select(col("amount").filter(col("status") == "paid")).with_columns(one=1)


@case(columns={"len": []}, rows=["orders.customer_id"])
def expression_unique_sets_the_height(t):
    return t.orders.select(col("customer_id").unique()).select(pl.len())


@case(
    columns={
        "total": ["orders.amount", "orders.discount"],
        "largest": ["orders.customer_id", "orders.product_id", "orders.quantity"],
        "gaps": ["orders.discount", "orders.status"],
        "first": ["orders.discount", "orders.quantity"],
    },
    rows=[],
)
def horizontal_functions(t):
    return t.orders.select(
        total=pl.sum_horizontal(cs.float()),
        largest=pl.max_horizontal(cs.integer().exclude("order_id")),
        gaps=pl.any_horizontal(col("discount", "status").is_null()),
        first=pl.coalesce("discount", "quantity", 0),
    )


@case(
    columns={
        "folded": ["orders.order_id", "orders.quantity", "orders.product_id"],
        "reduced": ["orders.amount", "orders.discount"],
    },
    rows=[],
)
def fold_and_reduce(t):
    return t.orders.select(
        folded=pl.fold(col("order_id"), lambda acc, s: acc + s, col("quantity", "product_id")),
        reduced=pl.reduce(lambda acc, s: acc * s, cs.float()),
    )


@case(
    columns={
        "label": ["customers.name", "customers.country"],
        "line": ["customers.customer_id", "customers.status"],
        "initial": ["customers.name"],
    },
    rows=[],
)
def string_building(t):
    return t.customers.select(
        label=pl.concat_str("name", "country", separator=" / ", ignore_nulls=True),
        line=pl.format("#{} is {}", "customer_id", "status"),
        initial=col("name").str.slice(0, 1).str.to_lowercase(),
    )


@case(
    columns={
        "cut": ["products.name", "products.product_id"],
        "swapped": ["products.name", "products.category"],
    },
    rows=[],
)
def string_methods_with_column_arguments(t):
    return t.products.select(
        cut=col("name").str.head(col("product_id") % 5),
        swapped=col("name").str.replace("-", col("category"), literal=True),
    )


@case(
    columns={"device": ["events.payload"], "depth": ["events.payload"], "path": ["events.payload"]},
    rows=[],
)
def json_fields_count_as_their_column(t):
    parsed = col("payload").str.json_decode(pl.Struct({"device": pl.String, "depth": pl.Int64}))
    return t.events.select(parsed, path=col("payload").str.json_path_match("$.device")).unnest("payload")


@case(
    columns={
        "week": ["orders.ordered_on"],
        "due": ["orders.ordered_on", "orders.quantity"],
        "made": ["orders.quantity", "orders.product_id"],
        "later": ["orders.ordered_on", "orders.customer_id"],
    },
    rows=[],
)
def temporal_functions(t):
    return t.orders.select(
        week=col("ordered_on").dt.truncate("1w").dt.strftime("%G-%V"),
        due=col("ordered_on") + pl.duration(days="quantity"),
        made=pl.date(2024, col("quantity"), col("product_id")),
        later=col("ordered_on").dt.offset_by(pl.format("{}d", "customer_id")),
    )


@case(columns={"city": ["customers.address"], "name": ["customers.name"]}, rows=["customers.address"])
def field_of_a_source_struct(t):
    address = col("address").struct
    return t.customers.filter(address.field("zip") > "5").select(address.field("city"), "name")


@case(columns={"amount": ["orders.amount"], "both": ["orders.amount", "orders.quantity"]}, rows=[])
def built_struct_is_followed_by_field(t):
    pair = pl.struct("amount", "quantity")
    return t.orders.select(pair.struct.field("amount"), both=pair)


@case(columns={"units": ["orders.quantity"]}, rows=["orders.status"])
def nested_struct_across_steps(t):
    return (
        t.orders.select(doc=pl.struct("status", line=pl.struct("amount", units="quantity")))
        .rename({"doc": "record"})
        .filter(col("record").struct.field("status") == "paid")
        .select(col("record").struct.field("line").struct.field("units"))
    )


@case(
    columns={
        "amount": ["orders.amount", "orders.discount"],
        "quantity": ["orders.quantity"],
        "twice": ["orders.quantity"],
    },
    rows=[],
)
def struct_with_fields(t):
    line = pl.struct("amount", "quantity").struct.with_fields(
        pl.field("amount") * col("discount"), twice=pl.field("quantity") * 2
    )
    return t.orders.select(line=line).unnest("line")


@case(columns={"who": ["customers.name", "customers.address"]}, rows=[])
def field_added_to_a_source_struct(t):
    """A null struct has null fields, so the new field also depends on the struct it was put in."""
    return t.customers.select(col("address").struct.with_fields(who=col("name")).struct.field("who"))


@case(columns={"quantity": ["orders.amount"], "amount": ["orders.quantity"]}, rows=[])
def struct_rename_fields_swaps(t):
    swapped = pl.struct("amount", "quantity").struct.rename_fields(["quantity", "amount"])
    return t.orders.select(s=swapped).select(col("s").struct.field("*"))


@case(columns={"v": ["orders.status", "orders.quantity", "orders.product_id"]}, rows=[])
def struct_field_through_when(t):
    chosen = (
        pl.when(col("status") == "paid")
        .then(pl.struct(v="quantity", w="amount"))
        .otherwise(pl.struct(v="product_id", w="discount"))
    )
    return t.orders.select(chosen.struct.field("v"))


@case(columns={"v": ["orders.quantity"]}, rows=[], min_polars="2.2")
def struct_eval(t):
    picked = pl.struct("amount", "quantity").struct.eval(v=pl.field("quantity") + 1, w=pl.field("amount"))
    return t.orders.select(picked.struct.field("v"))


@case(
    columns={
        "scaled": ["products.ratings"],
        "good": ["products.ratings"],
        "own": ["products.tags", "products.category"],
        "pick": ["products.ratings", "products.product_id"],
    },
    rows=[],
)
def list_namespace(t):
    return t.products.select(
        scaled=col("ratings").list.eval(pl.element() / pl.element().max()),
        good=col("ratings").list.filter(pl.element() > 3).list.len(),
        own=col("tags").list.contains(col("category")),
        pick=col("ratings").list.get(col("product_id") % 2, null_on_oob=True),
    )


@case(
    columns={
        "words": ["products.tags", "products.category"],
        "peak": ["products.price", "products.product_id"],
    },
    rows=[],
)
def building_lists_and_arrays(t):
    pair = pl.concat_arr("price", col("product_id").cast(pl.Float64))
    return t.products.select(
        words=pl.concat_list("tags", "category").list.join(","),
        peak=pair.arr.eval(pl.element() * 2).arr.max(),
    )


@case(columns={"style": ["products.name"], "thing": ["products.name"], "price": ["products.price"]}, rows=[])
def split_into_fields(t):
    parts = col("name").str.split_exact("-", 1).struct.rename_fields(["style", "thing"])
    return t.products.select(parts.struct.unnest(), "price")


@case(
    columns={"title": ["products.name"], "score": ["products.price", "products.ratings"]},
    rows=[],
)
def map_elements_reads_what_it_is_handed(t):
    """A Python function inside an expression sees only its arguments, so the answer is exact."""
    return t.products.select(
        title=col("name").map_elements(str.title, return_dtype=pl.String),
        score=pl.struct("price", "ratings").map_elements(
            lambda row: row["price"] / len(row["ratings"]), return_dtype=pl.Float64
        ),
    )


@case(columns={"centred": ["orders.amount"], "gross": ["orders.amount", "orders.quantity"]}, rows=[])
def map_batches_in_expressions(t):
    return t.orders.select(
        centred=col("amount").map_batches(lambda s: s - s.mean(), return_dtype=pl.Float64),
        gross=pl.map_batches(["amount", "quantity"], lambda s: s[0] * s[1], return_dtype=pl.Float64),
    )


@case(
    columns={"order_id": ["orders.order_id"], "amount": ["orders.amount", "orders.quantity"]},
    rows=[],
    opaque=True,
)
def frame_function_keeps_the_schema_but_not_the_meaning(t):
    return (
        t.orders.select("order_id", "amount", "quantity")
        .map_batches(lambda df: df.with_columns(col("amount") * col("quantity")), projection_pushdown=False)
        .drop("quantity")
    )


@case(columns={"who": ["customers.name"]}, rows=["customers.is_vip"], opaque=True)
def frame_function_with_a_new_schema(t):
    return t.customers.map_batches(
        lambda df: df.filter("is_vip").select(who="name"),
        schema={"who": pl.String},
        projection_pushdown=False,
    )
