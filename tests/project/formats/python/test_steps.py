import sys

import polars as pl
import pytest

import lineagekit
from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, spelt

SETTINGS = 'dialect = "duckdb"\npolars = ["steps/*.py"]\n'
HEADER = "import polars as pl\nimport lineagekit\n"
ORDERS = "CREATE TABLE raw.orders (Id BIGINT, amount DOUBLE, day DATE);"
STEP = '@lineagekit.dataset("mart.out", inputs={"orders": "raw.orders"})\ndef out(orders):\n'


@pytest.fixture
def mixed(project):
    def write(code, settings="", **files):
        steps = {"lineagekit.toml": SETTINGS + settings, "raw.sql": ORDERS, "steps/a.py": HEADER + code}
        return project(
            steps | {name.replace("__", "/").replace("_", "."): text for name, text in files.items()}
        )

    return write


def test_sql_and_polars_feed_each_other_without_data(cli, mixed):
    code = STEP + "    print('hello')\n    return orders.select('Id', big=pl.col('amount') * 2)"
    document = extracted(cli, mixed(code, a_sql='SELECT * FROM mart."out"'), "--strict")
    assert inputs_of(document, "mart.out") == {"Id": ["raw.orders.Id"], "big": ["raw.orders.amount"]}
    assert inputs_of(document, "a") == {"Id": ["mart.out.Id"], "big": ["mart.out.big"]}
    assert (dataset_of(document, "mart.out")["file"], dataset_of(document, "mart.out")["line"]) == (
        "steps/a.py",
        3,
    )


def test_a_column_has_the_line_that_names_it(cli, mixed):
    code = STEP + "    return orders.select(\n'Id',\n big=pl.col('amount') * 2,\n)"
    code += ".with_columns(pl.len().alias('n'))"
    assert [column["line"] for column in dataset_of(extracted(cli, mixed(code)), "mart.out")["columns"]] == [
        3,
        7,
        8,
    ]


def test_the_function_stays_an_ordinary_function():
    @lineagekit.dataset("doubled", inputs={"frame": "numbers"})
    def doubled(frame, by=2):
        return frame.select(pl.all() * by)

    assert doubled(pl.LazyFrame({"a": [2]}), by=3).collect().item() == 6


@pytest.mark.parametrize("result", ["(first, second)", "{'b': second, 'a': first}"])
def test_a_step_may_return_several_frames(cli, mixed, result):
    code = f"""
@lineagekit.dataset(["a", "b"], inputs={{"orders": "raw.orders"}})
def both(orders):
    first, second = orders.select("Id"), orders.select("day")
    return {result}
"""
    document = extracted(cli, mixed(code), "--strict")
    assert inputs_of(document, "a") | inputs_of(document, "b") == {
        "Id": ["raw.orders.Id"],
        "day": ["raw.orders.day"],
    }


def test_a_declared_file_is_scanned_without_existing(cli, mixed):
    code = """
@lineagekit.dataset("mart.out")
def out():
    return pl.scan_csv("./data/o.csv", row_index_name="n").select("n", pl.col("day").str.to_date())
"""
    document = extracted(cli, mixed(code, '[datasets."raw.orders"]\nuri = "data/o.csv"'), "--strict")
    assert inputs_of(document, "mart.out") == {"n": [], "day": ["raw.orders.day"]}


def test_files_pass_between_steps_and_none_is_overwritten(cli, mixed):
    code = """
@lineagekit.dataset("last")
def last():
    return pl.scan_parquet("data/mid.parquet").select(b="a")

@lineagekit.dataset("first")
def first():
    frame = pl.scan_csv("data/*.csv").select(a="x")
    frame.sink_parquet("data/mid.parquet")
    return frame
"""
    root = mixed(code, data__one_csv="x\n1\n", data__mid_parquet="precious", q_sql="FROM 'data/mid.parquet'")
    document = extracted(cli, root, "--strict")
    assert inputs_of(document, "data/mid.parquet") == {"a": ["data/*.csv.x"]}
    assert inputs_of(document, "last") == {"b": ["data/mid.parquet.a"]}
    assert inputs_of(document, "q") == {"a": ["data/mid.parquet.a"]}
    assert (root / "data/mid.parquet").read_text() == "precious"


def test_the_process_is_left_as_it_was(mixed):
    code = "from shared.names import NAME\n" + STEP + "    return orders.select(pl.col('Id').alias(NAME))"
    before = pl.scan_csv, pl.LazyFrame.sink_csv, sys.path[:]
    for name in ("one", "other"):
        graph = lineagekit.from_project(mixed(code, shared__names_py=f"NAME = {name!r}"))
        assert [column.name for column in graph.datasets["mart.out"].columns] == [name]
    assert before == (pl.scan_csv, pl.LazyFrame.sink_csv, sys.path)


@pytest.mark.parametrize(
    ("code", "finding", "words"),
    [
        ("import no_such_module", ("python-error", "steps/a.py", 3), "no_such_module"),
        ("def broken(:", ("python-error", "steps/a.py", 3), "SyntaxError"),
        ("raise SystemExit(3)", ("python-error", "steps/a.py", 3), "SystemExit"),
        (
            STEP + "    raise ValueError('postgres://u:hunter2@h/d')",
            ("python-error", "steps/a.py", 5),
            "://h/d",
        ),
        (STEP + "    return 3", ("python-error", "steps/a.py", 3), "returns int"),
        (STEP.replace("out(orders", "out(order") + "    pass", ("python-error", "steps/a.py", 3), "`order`"),
        (STEP + "    return orders.select('amont')", ("invalid-plan", "steps/a.py", 5), "amont"),
        (
            STEP + "    return pl.scan_csv('gone.csv')",
            ("unknown-schema", "steps/a.py", 5),
            '"gone.csv".columns',
        ),
    ],
)
def test_a_failing_file_is_placed_and_hides_nothing(cli, mixed, code, finding, words):
    document = extracted(cli, mixed(code, good_sql="SELECT amount FROM raw.orders"), code=1)
    assert findings_of(document) == [finding]
    assert words in document["diagnostics"][0]["message"]
    assert inputs_of(document, "good") == {"amount": ["raw.orders.amount"]}


def test_a_step_that_fails_keeps_its_upstream_and_is_unknown(cli, mixed):
    dataset = dataset_of(extracted(cli, mixed(STEP + "    return 1 / 0"), code=1), "mart.out")
    assert (dataset["upstream"], dataset["row_confidence"]) == (["raw.orders"], "unknown")


def test_a_type_that_cannot_be_worked_out_says_where_to_declare_it(cli, mixed):
    code = STEP.replace("raw.orders", "q") + "    return orders.select(pl.col('box').struct.field('w'))"
    query = "SELECT my_udf(amount) AS box FROM raw.orders"
    message = extracted(cli, mixed(code, q_sql=query), code=1)["diagnostics"][0]["message"]
    assert "q.box" in message and '[datasets."q".columns]' in message
    document = extracted(
        cli, mixed(code, '[datasets.q.columns]\nbox = "STRUCT(w INT)"', q_sql=query), "--strict"
    )
    assert inputs_of(document, "mart.out") == {"w": ["q.box"]}


OPAQUE = STEP + "    return orders.map_batches(lambda df: df, schema={'score': pl.Float64})"


def test_declared_lineage_cures_an_opaque_step(cli, mixed):
    assert cli("extract", mixed(OPAQUE), "--strict").code == 1
    declared = '[datasets."mart.out".lineage]\nscore = ["raw.orders.amount"]'
    document = extracted(cli, mixed(OPAQUE, declared), "--strict")
    assert inputs_of(document, "mart.out") == {"score": ["raw.orders.amount"]}
    assert column_of(document, "mart.out", "score")["declared"]
    assert dataset_of(document, "mart.out")["row_confidence"] == "inferred"
    root = mixed(OPAQUE, '[datasets."mart.out"]\nrow_inputs = ["raw.orders.day"]\n' + declared)
    document = extracted(cli, root)
    assert (spelt(dataset_of(document, "mart.out")["row_inputs"]), document["diagnostics"]) == (
        ["raw.orders.day"],
        [],
    )
    assert "**declared**" in cli("extract", root, "--format", "markdown").out


def test_a_wrong_declaration_names_the_nearest_column(cli, mixed):
    root = mixed(OPAQUE, '[datasets."mart.out".lineage]\nscore = ["raw.orders.amont"]')
    document = extracted(cli, root, code=1)
    assert ("bad-declaration", "lineagekit.toml", 4) in findings_of(document)
    assert "Did you mean `amount`?" in document["diagnostics"][0]["message"]
    assert column_of(document, "mart.out", "score")["confidence"] == "inferred"


def test_a_saved_document_joins_the_project_under_its_names(cli, mixed, tmp_path, monkeypatch):
    root = mixed("", 'traces = ["t.json"]\n[datasets."raw.orders"]\nuri = "o.csv"', o_csv="amount\n1.5\n")
    monkeypatch.chdir(root)
    lineagekit.from_polars(pl.scan_csv("o.csv").sum(), target="totals").to_document().save("t.json")
    (root / "a.sql").write_text("SELECT * FROM totals")
    document = extracted(cli, root, "--strict")
    assert inputs_of(document, "totals") == {"amount": ["raw.orders.amount"]}
    assert inputs_of(document, "a") == {"amount": ["totals.amount"]}
