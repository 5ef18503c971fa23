"""Scripts, modules and notebooks, built with no data."""

import json

import pytest

from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, names_of, spelt

READ = 'sales = pl.read_parquet("data/sales.parquet")\n'
TOTAL = 'sales.select(total=pl.col("price") * pl.col("units")).write_parquet("out/total.parquet")\n'
OF_SALES = {"total": ["sales.price", "sales.units"]}


def test_a_script_with_arguments_and_logging(exact, clone):
    code = """
        import argparse, logging

        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--shop", required=True)
            shop = parser.parse_args().shop
            logging.basicConfig(filename="logs/job.log", level=logging.INFO)
            sales = pl.read_parquet(Path(__file__).parent / "data/sales.parquet").filter(shop=shop)
            logging.info("%d rows", sales.height)
            if sales.is_empty():
                raise SystemExit("no sales")
            sales.select(total=sales["price"] * sales["units"]).write_parquet("out/total.parquet")

        if __name__ == "__main__":
            sys.exit(main())
    """
    settings = """scripts = ["job.py --shop 'New York'"]"""
    document = exact(code, settings)
    assert inputs_of(document, "out/total.parquet") == OF_SALES
    made = dataset_of(document, "out/total.parquet")
    assert (spelt(made["row_inputs"]), made["file"], made["line"]) == (["sales.shop"], "job.py", 13)
    assert sorted(path.name for path in clone(code, settings).iterdir()) == ["job.py", "lineagekit.toml"]


@pytest.mark.parametrize("folder", ["", "src/"])
def test_a_module_imports_its_package(exact, folder):
    files = {
        f"{folder}jobs/__init__.py": "",
        f"{folder}jobs/loading.py": READ,
        f"{folder}jobs/daily.py": "from .loading import sales\n" + TOTAL,
    }
    assert inputs_of(exact("", 'scripts = ["-m jobs.daily"]', files), "out/total.parquet") == OF_SALES


def test_a_notebook_runs_in_its_folder_and_keeps_its_lines(exact):
    sources = [
        ["%matplotlib inline\n", "!pip install polars\n", "import polars as pl"],
        ["%%time\n", READ.replace("data/", "../data/"), "display(sales)"],
        ["%cd ..\n", TOTAL],
    ]
    cells = [{"cell_type": "markdown", "source": ["# Sales"]}]
    cells += [{"cell_type": "code", "outputs": [], "source": source} for source in sources]
    text = json.dumps({"cells": cells, "nbformat": 4}, indent=1)
    document = exact("", 'scripts = ["notebooks/*.ipynb"]', {"notebooks/explore.ipynb": text})
    assert inputs_of(document, "out/total.parquet") == OF_SALES
    assert "write_parquet" in text.splitlines()[dataset_of(document, "out/total.parquet")["line"] - 1]


def test_scripts_and_sql_are_read_in_the_order_that_they_need(exact):
    files = {
        "a.py": 'pl.scan_csv("out/third.csv").select(d="c").sink_csv("out/fourth.csv")',
        "b.py": """
            if not Path("out/first.parquet").exists():
                sys.exit("run c.py first")
            pl.read_parquet("out/first.parquet").select(b="a").write_parquet("out/second.parquet")
        """,
        "c.py": READ + 'sales.select(a="price").write_parquet("out/first.parquet")',
        "third.sql": "COPY (SELECT b AS c FROM 'out/second.parquet') TO 'out/third.csv'",
    }
    document = exact("", 'dialect = "duckdb"\nscripts = ["a.py", "b.py", "c.py"]', files)
    assert inputs_of(document, "out/second.parquet") == {"b": ["out/first.parquet.a"]}
    assert inputs_of(document, "out/fourth.csv") == {"d": ["out/third.csv.c"]}


def test_one_script_leaves_nothing_behind_for_the_next(exact):
    files = {
        "a.py": 'os.environ["PICK"] = "units"; pl.DataFrame.select = None; pl.DataFrame({"a": [1]})',
        "b.py": READ + 'sales.select(x="units" if "PICK" in os.environ else "price").write_csv("b.csv")',
    }
    document = exact("", 'scripts = ["a.py", "b.py"]\nallow = ["nothing-written"]', files)
    assert inputs_of(document, "b.csv") == {"x": ["sales.price"]}


def test_a_query_that_is_only_collected_is_named_after_its_file(exact):
    document = exact('print(pl.scan_parquet("data/sales.parquet").select(top=pl.max("price")).collect())')
    assert inputs_of(document, "job") == {"top": ["sales.price"]}


def test_a_script_that_is_named_needs_no_listing(cli, clone):
    document = extracted(cli, clone(READ + TOTAL, "") / "job.py", "--strict")
    assert inputs_of(document, "out/total.parquet") == OF_SALES


def test_build_runs_no_script_that_is_not_listed_but_names_it(cli, clone):
    root = clone(READ + TOTAL, "", {"a.sql": "SELECT shop FROM sales"})
    outcome = cli("build", "--strict", cwd=root)
    assert (outcome.code, "Polars code that was not run: job.py." in outcome.err) == (0, True)
    assert "total" not in (root / "lineage/lineage.json").read_text()


def test_work_in_a_pool_of_processes_is_followed(exact):
    code = f"""
        from concurrent.futures import ProcessPoolExecutor

        def work(_):
            {READ.strip()}
            {TOTAL.strip()}

        with ProcessPoolExecutor(4) as pool:
            list(pool.map(work, [1]))
    """
    assert inputs_of(exact(code), "out/total.parquet") == OF_SALES


@pytest.mark.parametrize(
    "use",
    [
        'sales.filter(pl.col("shop") == "Oslo", pl.col("units") > 5000).row(0)',
        'sales.filter(shop="Oslo")["price"][0]',
        'sales.select(pl.col("shop").str.to_date("%d/%m/%Y"))',
        'sales.select(pl.col("shop").cast(pl.Int64))',
        'sales.select(pl.col("shop").cast(pl.Enum(["a", "b"])))',
        "sales.sample(n=100); assert sales.height > 1000",
        "import time; [time.sleep(10) for _ in range(9)]",
        'sales.join(pl.read_csv("data/rates.csv"), on="shop", validate="1:1").row(0)',
        'assert sales["price"].min() > 0 and sales.null_count().sum_horizontal().item() == 0',
    ],
)
def test_rows_are_found_that_the_code_accepts(exact, use):
    assert inputs_of(exact(f"{READ}{use}\n{TOTAL}"), "out/total.parquet") == OF_SALES


def test_rows_meet_the_contract(exact):
    contract = "name: sales\nschema:\n  price: {type: float, min: 7000, max: 7050}\n"
    code = f'{READ}assert sales["price"].mean() // 100 == 70\n{TOTAL}'
    document = exact(code, 'scripts = ["job.py"]\ncontracts = ["c.yaml"]', {"c.yaml": contract})
    assert inputs_of(document, "out/total.parquet") == OF_SALES


def test_columns_named_by_data_stand_as_a_star(cli, clone):
    code = (
        READ
        + 'sales.pivot("shop", index="day", values="price", aggregate_function="sum").write_csv("wide.csv")'
    )
    document = extracted(cli, clone(code))
    assert inputs_of(document, "wide.csv") == {"day": ["sales.day"], "*": ["sales.price", "sales.shop"]}
    assert column_of(document, "wide.csv", "*")["confidence"] == "inferred"
    assert "Birch" not in json.dumps(document)


def test_a_pivoted_column_that_the_code_names_is_kept(cli, clone):
    code = READ + 'wide = sales.pivot("shop", index="day", values="price", aggregate_function="sum")\n'
    document = extracted(
        cli, clone(code + 'wide.select(gap=pl.col("north") - pl.col("south")).write_csv("gap.csv")')
    )
    assert inputs_of(document, "gap.csv") == {"gap": ["sales.price", "sales.shop"]}


@pytest.mark.parametrize(
    ("entry", "code", "finding", "words"),
    [
        ("gone.py", "", ("no-files", "lineagekit.toml", 1), "matches no file"),
        ("-m no.where", "", ("bad-setting", "lineagekit.toml", 1), "names no module"),
        ("job.py 'open", "", ("bad-setting", "lineagekit.toml", 1), "Close its quotes"),
        ("job.py", "print(1)", ("nothing-written", "job.py", None), "writes no dataset"),
        ("job.py", "import no_such", ("python-error", "job.py", 2), "Install what the code needs"),
        (
            "job.py",
            "import argparse\np = argparse.ArgumentParser()\np.add_argument('day')\np.parse_args()",
            ("python-error", "job.py", 5),
            "arguments are required: day",
        ),
        (
            "job.py",
            "pl.read_csv('data/new.csv')",
            ("unknown-schema", "job.py", 2),
            '[datasets."data/new.csv".columns]',
        ),
        (
            "job.py",
            "pl.concat(map(pl.read_csv, Path('in').glob('*.csv')))",
            ("unknown-schema", "job.py", 2),
            '[datasets."in/*.csv".columns]',
        ),
        ("job.py", READ + "sales.select('prize')", ("invalid-plan", "job.py", 3), "prize"),
    ],
)
def test_what_is_wrong_is_placed_and_hides_nothing(cli, clone, entry, code, finding, words):
    root = clone(code, f'scripts = ["{entry}", "good.py"]', {"good.py": READ + TOTAL})
    document = json.loads(cli("extract", root, "--format", "json").out)
    assert findings_of(document) == [finding]
    assert words in document["diagnostics"][0]["message"]
    assert inputs_of(document, "out/total.parquet") == OF_SALES


def test_a_script_that_fails_keeps_the_datasets_that_it_spells_out(cli, clone):
    document = extracted(cli, clone(f"{READ}{TOTAL}1 / 0\nsales.write_csv('later.csv')"), code=1)
    assert names_of(document) == ["later.csv", "out/total.parquet", "rates", "sales"]
    later = dataset_of(document, "later.csv")
    assert (later["upstream"], later["row_confidence"]) == (["sales"], "unknown")
    assert column_of(document, "out/total.parquet", "total")["confidence"] == "exact"


@pytest.mark.parametrize(
    ("condition", "confidence"),
    [('pl.col("price") < 0', "exact"), ('pl.col("price") != pl.col("price")', "unknown")],
)
def test_a_write_that_only_some_rows_lead_to_is_in_the_graph(cli, clone, condition, confidence):
    code = f"{READ}{TOTAL}bad = sales.filter({condition})\nif bad.height:\n    bad.write_csv('rejects.csv')"
    rejects = dataset_of(extracted(cli, clone(code)), "rejects.csv")
    assert (rejects["upstream"], rejects["row_confidence"]) == (["sales"], confidence)


def test_an_error_that_only_generated_rows_cause_loses_no_write(exact):
    code = f"""
        def job(name):
            {READ.strip()}
            sales.select(pl.col("shop").cast(pl.Int64)).write_csv(f"{{name}}.csv")
        try:
            job("numbers")
        except Exception as error:
            print(error)
    """
    assert inputs_of(exact(code), "numbers.csv") == {"shop": ["sales.shop"]}


@pytest.mark.parametrize(
    "write", ["sales.select('prize').write_csv('x.csv')", "sales.lazy().select('prize').sink_csv(x)"]
)
def test_a_write_that_a_caught_error_prevents_is_told(cli, clone, write):
    document = extracted(
        cli, clone(f"{READ}x = 'x.csv'\n{TOTAL}try:\n    {write}\nexcept Exception:\n    pass")
    )
    assert findings_of(document) == [("caught-error", "job.py", 6)]


@pytest.mark.parametrize(
    "needing",
    [
        'if not os.getenv("SHOP_KEY"): sys.exit("Set SHOP_KEY.")',
        'int(os.environ.get("SHOP_LIMIT"))',
        'import datetime; datetime.date.fromisoformat(os.environ["SHOP_DAY"])',
    ],
)
def test_a_variable_that_the_code_needs_is_made_up(exact, needing):
    assert inputs_of(exact(f"{needing}\n{READ}{TOTAL}"), "out/total.parquet") == OF_SALES
