"""Less common calls, whose plans look least like what was written."""

import polars as pl
from polars import col

from tests.support.polars_cases.tables import case, copied

ARCHIVE_KEYS = ["orders.order_id", "orders_archive.order_id"]


@case(columns={"r": ["orders.discount"]}, rows=[])
def member_added_to_a_struct_that_may_be_null(t):
    perhaps = pl.when(col("discount") > 0).then(pl.struct("amount", "quantity"))
    return t.orders.select(perhaps.struct.with_fields(r=pl.lit(1)).struct.field("r"))


@case(
    columns={
        "city": ["customers.address"],
        "zip": ["customers.address"],
        "z": ["customers.address", "customers.name"],
    },
    rows=[],
)
def added_member_leaves_the_others_alone(t):
    return t.customers.select(col("address").struct.with_fields(z=col("name"))).unnest("address")


@case(columns={"s": ["orders.amount", "orders.discount"]}, rows=["orders.status"])
def member_of_a_list_of_structs(t):
    lines = pl.struct("amount", "quantity").filter(col("discount") > 0)
    amounts = col("s").list.eval(pl.element().struct.field("amount"))
    return t.orders.group_by("status").agg(s=lines).select(amounts)


@case(columns={"quantity": ["orders.status", "orders.quantity"]}, rows=[])
def sorting_a_struct_compares_every_member(t):
    return t.orders.select(pl.struct("status", "quantity").sort().struct.field("quantity"))


@case(columns={"amount": ["orders.amount"], "seconds": ["events.seconds"]}, rows=[])
def union_of_structs_with_other_members(t):
    parts = [t.orders.select(s=pl.struct("amount")), t.events.select(s=pl.struct("seconds"))]
    return pl.concat(parts, how="vertical_relaxed").unnest("s")


@case(columns=copied("orders", "amount", "quantity"), rows=[])
def struct_cast_goes_by_name(t):
    dtype = pl.Struct({"amount": pl.Int32, "quantity": pl.String})
    return t.orders.select(s=pl.struct("quantity", "amount").cast(dtype, strict=False)).unnest("s")


@case(columns={"amount_x": ["orders.amount"]}, rows=[])
def struct_members_with_a_suffix(t):
    renamed = pl.struct("amount", "quantity").name.suffix_fields("_x")
    return t.orders.select(renamed.struct.field("amount_x"))


@case(columns={"i": ["orders.quantity"], "one": []}, rows=["orders.quantity"])
def range_sets_the_height(t):
    return t.orders.select(i=pl.int_range(col("quantity").sum())).with_columns(one=1)


@case(columns={"amount": ["orders.amount", "orders.status"]}, rows=["orders.status"])
def exploding_window_sets_the_height(t):
    return t.orders.select(col("amount").head(2).over("status", mapping_strategy="explode"))


@case(columns={"amount": ["orders.amount", "orders.status"]}, rows=[])
def gather_has_the_height_of_its_positions(t):
    return t.orders.select(col("amount").filter(col("status") == "paid").gather([0, 1]))


@case(columns={"amount": ["orders.amount", "orders.discount"]}, rows=["orders.discount"])
def append_has_the_heights_of_both(t):
    return t.orders.select(col("amount").append(col("discount").drop_nulls()))


@case(columns=copied("orders", "amount"), rows=["events.product_id"])
def rows_gathered_by_another_frame(t):
    return t.orders.select("amount").gather(t.events.select("product_id"))


@case(columns=copied("orders", "amount"), rows=["orders.quantity"])
def unique_by_an_expression(t):
    return t.orders.unique(col("quantity") % 2).select("amount")


@case(
    columns=copied("orders", "amount") | copied("products", "name"), rows=["orders.amount", "products.price"]
)
def left_join_where(t):
    offers = t.products.select("price", "name")
    return (
        t.orders.select("amount").join_where(offers, col("amount") > col("price"), how="left").drop("price")
    )


@case(columns={"order_id": ARCHIVE_KEYS, "amount_right": ["orders_archive.amount"]}, rows=ARCHIVE_KEYS)
def full_join_on_keys_of_two_types(t):
    old = t.orders_archive.select(col("order_id").cast(pl.Int32), "amount")
    return t.orders.join(old, on="order_id", how="full", coalesce=True).select("order_id", "amount_right")


@case(columns={"seconds": ["events.seconds"]}, rows=["events.ts"])
def index_of_a_dynamic_grouping_is_dropped(t):
    return t.events.group_by_dynamic("ts", every="1d").agg(col("seconds").sum()).select("seconds")


@case(columns={"n": ["orders.quantity", "orders.status"], "m": ["orders.amount"]}, rows=[])
def python_functions_side_by_side(t):
    total = col("quantity").sum().over("status").map_elements(abs, return_dtype=pl.Int64)
    return t.orders.select(n=total, m=col("amount").round(1).map_batches(abs, return_dtype=pl.Float64))


@case(
    columns={"name": ["customers.name"], "s": ["orders.amount"]},
    rows=["orders.customer_id", "customers.customer_id"],
)
def sql_correlated_subquery(t):
    return pl.SQLContext(o=t.orders, c=t.customers).execute(
        "SELECT name, (SELECT SUM(amount) FROM o WHERE o.customer_id = c.customer_id) AS s FROM c"
    )


@case(columns={"quantity": ["orders.quantity"], "amount": ["orders.amount", "orders.quantity"]}, rows=[])
def running_sum_across_columns(t):
    sums = t.orders.select(pl.cum_sum_horizontal("quantity", "amount"))
    return sums.unnest("cum_sum").select("quantity", "amount")


@case(columns={"quantity": ["orders.quantity"], "order_id": ["orders.order_id", "orders.quantity"]}, rows=[])
def running_reduce_reads_only_earlier_columns(t):
    return t.orders.select(s=pl.cum_reduce(lambda a, b: a + b, ["quantity", "order_id"])).unnest("s")


@case(columns={"start": ["orders.product_id"], "next": ["orders.product_id", "orders.quantity"]}, rows=[])
def running_fold_with_its_start(t):
    sums = pl.cum_fold(col("product_id"), lambda a, b: a + b, ["quantity", "order_id"], include_init=True)
    return t.orders.select(start=sums.struct.field("product_id"), next=sums.struct.field("quantity"))


BUYERS = ["customers.referrer_id", "orders.customer_id"]


def intersection(t, operator):
    query = f"SELECT customer_id FROM o {operator} SELECT referrer_id FROM c"
    return pl.SQLContext(o=t.orders, c=t.customers).execute(query)


@case(columns={"customer_id": BUYERS}, rows=BUYERS)
def sql_intersect(t):
    return intersection(t, "INTERSECT")


@case(columns={"customer_id": BUYERS}, rows=BUYERS)
def sql_intersect_all(t):
    return intersection(t, "INTERSECT ALL")


@case(columns=copied("orders", "customer_id"), rows=BUYERS)
def semi_join_made_unique_is_no_intersection(t):
    buyers = t.orders.select("customer_id")
    return buyers.join(t.customers, left_on="customer_id", right_on="referrer_id", how="semi").unique()


@case(columns={"best": ["orders.amount"]}, rows=["orders.status"])
def member_read_inside_list_eval(t):
    lines = t.orders.group_by("status").agg(s=pl.struct("amount", "quantity"))
    return lines.select(best=col("s").list.eval(pl.element().struct.field("amount")).list.max())


@case(columns=copied("orders", "quantity"), rows=[])
def borrowed_type_reads_no_values(t):
    return t.orders.select(col("quantity").map_batches(lambda s: s * 1.0, return_dtype=pl.dtype_of("amount")))


@case(columns={"amount": ["orders.amount", "orders.quantity"]}, rows=["orders.quantity"])
def diff_drops_as_many_rows_as_a_column_says(t):
    return t.orders.select(col("amount").diff(col("quantity").first(), null_behavior="drop"))


@case(columns={"amount": ["orders.amount", "orders.quantity"], "status": ["orders.status"]}, rows=[])
def diff_by_a_column_keeps_the_height(t):
    return t.orders.select(col("amount").diff(col("quantity").first()), "status")


@case(columns=copied("products", "ratings"), rows=["products.ratings"])
def reshape_explodes_lists(t):
    return t.products.select(col("ratings").reshape((-1,)))


@case(columns=copied("orders", "amount"), rows=[])
def reshape_of_numbers_reads_no_value_for_its_height(t):
    return t.orders.select(col("amount").reshape((-1, 2)))


@case(columns={"amount": ["orders.amount", "orders.discount"]}, rows=[])
def scalar_member_is_as_long_as_the_others(t):
    lines = pl.struct(col("amount").first(), col("quantity").filter(col("discount") > 0))
    return t.orders.select(lines.struct.field("amount").sum())


@case(columns={"n": ["orders.discount"]}, rows=[])
def items_of_a_list_of_structs_are_as_many_as_their_members(t):
    lines = pl.struct(col("quantity").filter(col("discount") > 0)).implode()
    return t.orders.select(n=lines.list.eval(pl.element().struct.with_fields(n=1).struct.field("n")))


@case(columns={"mode": ["orders.order_id"]}, rows=["orders.order_id"])
def mode_that_keeps_its_order(t):
    return t.orders.select(mode=col("order_id").mode(maintain_order=True))


@case(columns=copied("orders", "discount"), rows=[])
def is_empty_that_ignores_nulls(t):
    return t.orders.select(col("discount").is_empty(ignore_nulls=True))


@case(columns=copied("orders", "amount"), rows=[])
def storage_of_an_extension_type(t):
    return t.orders.select(col("amount").ext.storage())


@case(columns={"days": ["customers.signed_up"]}, rows=[], min_polars="2.2")
def date_diff(t):
    return t.customers.select(days=pl.date_diff("signed_up", col("signed_up").max(), "day"))
