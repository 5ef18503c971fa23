"""Steps of a project that collect, or read eagerly, are traced on empty frames."""

import textwrap

import pytest

from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, names_of, spelt

HEADER = """import polars as pl
import lineagekit
@lineagekit.dataset("mart.out", inputs={"orders": "raw.orders"})
def out(orders):
"""
DECLARED = "CREATE TABLE raw.orders (id BIGINT, amount DOUBLE, status TEXT)"
GUESSED = "CREATE TABLE t (id INT, a INT); CREATE TABLE raw.orders AS SELECT id, a / 2 AS amount FROM t"


@pytest.fixture
def step(project):
    def write(body, sql=DECLARED):
        return project(
            {
                "lineagekit.toml": 'dialect = "duckdb"\npolars = ["step.py"]',
                "raw.sql": sql,
                "rates.csv": "id,rate\n1,1.5\n",
                "step.py": HEADER + textwrap.indent(textwrap.dedent(body).strip(), "    "),
            }
        )

    return write


def test_lineage_crosses_collect_and_an_eager_read(cli, step):
    root = step("""
        rates = pl.read_csv("rates.csv")
        paid = orders.filter(pl.col("status") == "paid").collect().join(rates, on="id")
        paid.select("id").write_csv("ids.csv")
        return paid.select(net=paid["amount"] * pl.col("rate"))
    """)
    document = extracted(cli, root, "--strict")
    assert names_of(document) == ["ids.csv", "mart.out", "rates.csv", "raw.orders"]
    assert inputs_of(document, "mart.out") == {"net": ["rates.csv.rate", "raw.orders.amount"]}
    rows = spelt(dataset_of(document, "mart.out")["row_inputs"])
    assert rows == ["rates.csv.id", "raw.orders.id", "raw.orders.status"]
    assert column_of(document, "mart.out", "net")["line"] == 8
    assert not (root / "ids.csv").exists()


def test_an_eager_read_is_a_data_frame(cli, step):
    root = step("""
        rates = pl.read_csv("rates.csv")
        return orders.filter(pl.col("id").is_in(rates["id"].implode())).select("amount")
    """)
    rows = dataset_of(extracted(cli, root, "--strict"), "mart.out")["row_inputs"]
    assert spelt(rows) == ["rates.csv.id", "raw.orders.id"]


@pytest.mark.parametrize("look", ["frame.is_empty()", "not frame.height", "not frame['id'].sum()"])
def test_a_step_that_looks_at_its_data_is_not_exact(cli, step, look):
    root = step(f"""
        frame = orders.collect()
        if {look}:
            return frame.select("amount")
        return frame.select(amount="id")
    """)
    document = extracted(cli, root)
    assert column_of(document, "mart.out", "amount")["confidence"] == "unknown"
    assert findings_of(document) == [("data-branch", "step.py", 6)]


@pytest.mark.parametrize(
    ("picked", "confidence"), [("'amount'", "exact"), ("pl.selectors.numeric()", "inferred")]
)
def test_a_guessed_type_stays_a_guess(cli, step, picked, confidence):
    root = step(f"return orders.collect().select(pl.sum_horizontal({picked}).alias('x'))", GUESSED)
    x = column_of(extracted(cli, root), "mart.out", "x")
    assert (x["confidence"], x["type_guessed"]) == (confidence, True)


def test_a_mistake_after_collect_has_its_line(cli, step):
    root = step("frame = orders.collect()\nreturn frame.select('amont')")
    assert findings_of(extracted(cli, root, code=1)) == [("invalid-plan", "step.py", 6)]


def test_verify_runs_such_a_step(cli, step):
    root = step("""
        rates = pl.read_csv("rates.csv")
        return orders.collect().select(x=pl.col("amount") * pl.lit(rates["rate"]).sum())
    """)
    outcome = cli("verify", root)
    assert (outcome.code, "observed 2 of 2 column edges" in outcome.out) == (0, True)
