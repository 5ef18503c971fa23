import contextlib
import random

import polars as pl
import pytest
from polars import col

import lineagekit
from lineagekit import from_explain
from tests.support.frames import codes_of, inputs_of, result_of, source, spelt
from tests.support.polars_cases import tables

PLAN = """\
SELECT [col("id"), (col("amount") * 2).alias("twice")]
  FILTER col("status") == "paid"
  FROM
    Parquet SCAN [data/orders.parquet]
    PROJECT */3 COLUMNS
    ESTIMATED ROWS: 60"""
SCAN = "Csv SCAN [{}.csv]\nPROJECT */2 COLUMNS"
T = source("t", k=pl.Int64, x=pl.Int64)


def result(text, schemas=None):
    return from_explain(text, schemas).datasets["result"]


def joined(head):
    sides = f'LEFT PLAN ON: [col("k")]\n{SCAN.format("a")}\nRIGHT PLAN ON: [col("k")]\n{SCAN.format("b")}'
    return f"{head}\nINNER JOIN:\n{sides}\nEND INNER JOIN"


def test_columns_that_a_query_names_need_no_schema():
    dataset = result(PLAN)
    assert inputs_of(dataset) == {"id": ["data/orders.parquet.id"], "twice": ["data/orders.parquet.amount"]}
    assert spelt(dataset.row_inputs) == ["data/orders.parquet.status"]
    assert dataset.is_exact


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAN.replace("\n", "\r\n") + "\r\n",
        "\n\n" + "\n".join("    " + line for line in PLAN.splitlines()) + "\n\n",
        "naive plan: (run LazyFrame.explain(optimized=True) to see the optimized plan)\n\n" + PLAN,
        PLAN.replace('col("status") == "paid"\n  FROM', '[(col("status")) == ("paid")] FROM'),
    ],
    ids=["windows", "indented", "printed", "older Polars"],
)
def test_text_as_people_save_it(text):
    assert result(text) == result(PLAN)


def test_without_a_schema_the_rest_is_one_column():
    graph = from_explain(SCAN.format("a"))
    assert inputs_of(graph.datasets["result"]) == {"*": ["a.csv.*"]}
    assert codes_of(graph) == ["unknown-schema"]


@pytest.mark.parametrize("key", ["a.csv", "./a.csv", "a"])
@pytest.mark.parametrize(
    "columns", [["k", "x"], {"k": pl.Int64, "x": str}, pl.Schema({"k": pl.Int8, "x": pl.Int8})]
)
def test_schemas_by_path_or_name(key, columns):
    dataset = result(SCAN.format("a"), {key: columns})
    assert inputs_of(dataset) == {"k": ["a.csv.k"], "x": ["a.csv.x"]}
    assert dataset.is_exact


def test_a_column_of_a_join_is_inferred_until_the_schemas_say_whose_it_is():
    text = joined('SELECT [col("x")]')
    assert (inputs_of(result(text)), result(text).is_exact) == ({"x": ["a.csv.x", "b.csv.x"]}, False)
    known = result(text, {"a.csv": ["k", "y"], "b.csv": ["k", "x"]})
    assert (inputs_of(known), known.is_exact) == ({"x": ["b.csv.x"]}, True)


def test_a_schema_that_does_not_fit_is_not_trusted():
    assert not result(SCAN.format("a"), {"a.csv": ["k"]}).is_exact
    assert codes_of(from_explain(f'SELECT [col("z")]\n{SCAN.format("a")}', {"a": ["k", "x"]})) == [
        "unknown-column"
    ]


def test_an_in_memory_frame_takes_the_name_of_the_schema_that_fits():
    frame = tables.frames()["events"].lazy().drop("kind")
    assert result(frame.explain(optimized=False), tables.SCHEMAS).upstream == ("events",)


def test_a_suffix_is_inferred_unless_a_later_step_shows_it():
    frame = T.join(source("u", k=pl.Int64, x=pl.Int64), on="k", suffix="_u")
    assert result(frame.explain(optimized=False)).column("x_right").confidence == "inferred"
    shown = result(frame.filter(col("x_u") > 0).explain(optimized=False)).column("x_u")
    assert (spelt(shown.inputs), shown.confidence) == (["u.x"], "exact")


def test_a_column_that_the_text_hides_is_among_the_star():
    frame = source("t", at=pl.Date, v=pl.Int64).rolling("at", period="2d").agg(col("v").sum())
    result = from_explain(frame.explain(optimized=False)).datasets["result"]
    assert inputs_of(result) == {"v": ["t.v"], "*": ["t.at"]}
    assert [column.confidence for column in result.columns] == ["exact", "inferred"]
    assert not result.columns_complete


def test_a_step_that_is_not_known_is_inferred():
    below = T.explain(optimized=False).replace("\n", "\n    ")
    graph = from_explain(f'SELECT [col("x")]\n  TELEPORT[far: true]\n    {below}')
    assert inputs_of(graph.datasets["result"]) == {"x": ["t.k", "t.x"]}
    assert codes_of(graph) == ["unknown-plan-step"]


def test_a_function_that_is_not_known_may_set_the_height():
    dataset = result(f'SELECT [col("k").teleport([col("x")])]\n{SCAN.format("a")}')
    assert inputs_of(dataset) == {"k": ["a.csv.k", "a.csv.x"]}
    assert (dataset.columns[0].confidence, dataset.row_confidence) == ("exact", "inferred")


def test_a_plugin_is_exact_and_its_path_is_left_out():
    dataset = result(f'SELECT [col("k")./opt/my env/lib.abi3.so:shout([col("x")])]\n{SCAN.format("a")}')
    assert (dataset.columns[0].expression, dataset.is_exact) == ('col("k").plugin.shout(col("x"))', True)


U = source("u", k=pl.Int64, x=pl.Int64, y=pl.Int64)


def scan(name):
    pl.DataFrame({"k": [1], "x": [2], "y": [3]}).write_parquet(name)
    return pl.scan_parquet(name)


def by_time(frame, index):
    return frame.rolling(index, period="2i").agg(n=col("y").sum())


OPEN_NAMES = {
    "index with a suffix": lambda: by_time(T.join(U, how="cross"), "x_right"),
    "index that gets a suffix": lambda: T.drop("k").join(by_time(U, "x"), how="cross"),
    "key of a right join among unlisted columns": lambda: T.join(
        scan("a"), left_on="x", right_on="y", how="right", coalesce=False
    ).select("x_right"),
    "key that clashes with an unlisted column": lambda: (
        scan("a").join(U, left_on="k", right_on="x", how="full").select("x", "x_right")
    ),
    "unlisted columns on both sides": lambda: scan("a").join(scan("b"), on="k").select("x_right"),
    "one suffix on both sides": lambda: T.join(U, how="cross", suffix="_2").join(
        T.join(T, on="k", suffix="_2").filter(col("x_2") > 0), how="cross"
    ),
    "by column whose suffixed name is taken": lambda: U.join_asof(U, on="k", by="x").join(
        U.select("k", x_right="y"), on="k"
    ),
    "key whose name is open": lambda: (
        T.select(z="x")
        .join(
            T.join(U, how="cross").join(U, how="cross", suffix="_2"),
            left_on="z",
            right_on="x_2",
            how="full",
            coalesce=True,
        )
        .select("z")
    ),
}


@pytest.mark.parametrize("build", OPEN_NAMES.values(), ids=OPEN_NAMES)
def test_a_name_that_the_text_leaves_open_misleads_no_later_step(build, here, request):
    query = build()
    true = result_of(query)
    request.getfixturevalue("text_only")
    for dataset in result_of(query), result(query.explain(optimized=False)):
        answers = [(dataset.row_inputs, dataset.row_confidence, true.row_inputs)]
        answers += [
            (c.inputs, c.confidence, true.column(c.name).inputs) for c in dataset.columns if c.name != "*"
        ]
        for edges, confidence, right in answers:
            found, expected = set(spelt(edges)), set(spelt(right))
            assert found == expected if confidence == "exact" else found >= expected


def test_an_optimised_plan_is_inferred(here):
    pl.DataFrame({"k": [1], "x": [2], "y": [3]}).write_csv("a.csv")
    graph = from_explain(pl.scan_csv("a.csv").filter(col("k") > 0).select("x").explain())
    assert spelt(graph.datasets["result"].row_inputs) == ["a.csv.k"]
    assert "optimized-plan" in codes_of(graph)


def test_a_path_has_no_secret():
    graph = from_explain(
        PLAN.replace("data/", "s3://key:secret@bucket/").replace(".parquet", ".parquet?sig=secret")
    )
    assert "secret" not in graph.to_document().model_dump_json()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not the text of a Polars plan"),
        ("SELECT 1", "not the text"),
        (joined("")[:-15], "`END ` on line"),
    ],
)
def test_bad_text_gets_a_message(text, message):
    with pytest.raises(lineagekit.LineageError, match=message):
        from_explain(text)


def test_a_saved_plan_is_a_path(cli, project):
    outcome = cli("extract", project({"sales.txt": PLAN}) / "sales.txt", "--format", "csv")
    assert outcome.code == 0
    assert "twice" in outcome.out


def test_a_struct_nested_in_itself_without_end_is_still_read():
    steps = 'WITH_COLUMNS:\n[col("a").as_struct([col("a").alias("b")])]\n' * 40
    dataset = result(f'SELECT [col("a").first()]\n{steps}{SCAN.format("a")}')
    assert inputs_of(dataset) == {"a": ["a.csv.a"]}


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        end = min(len(text), start + rng.choice([0, 1, 1, 5, 40, 400]))
        other = rng.randrange(len(text) + 1)
        piece = rng.choice(["", '"', "(", ")", "[", "]", ", ", "\n", ".", "*", text[other : other + 30]])
        text = text[:start] + piece + text[end:]
    return text


def test_damaged_text_gives_a_graph_or_a_message():
    rng, named = random.Random(0), tables.named_sources()
    for text in [case.build(named).explain(optimized=False) for case in tables.load()] * 3:
        with contextlib.suppress(lineagekit.LineageError):
            document = from_explain(damaged(text, rng)).to_document()
            assert type(document).model_validate_json(document.model_dump_json())


def test_each_of_several_queries_in_one_text_is_a_dataset():
    branches = [PLAN, 'SELECT [col("status")]\n  ' + PLAN.partition("FROM\n")[2].strip()]
    text = "SINK_MULTIPLE\n" + "".join(f"PLAN {n}:\n{plan}\n" for n, plan in enumerate(branches))
    graph = from_explain(text + "END SINK_MULTIPLE", target="out")
    assert graph.upstream("out.twice") == [("data/orders.parquet", "amount")]
    assert graph.upstream("out_2.status") == [("data/orders.parquet", "status")]
