"""Functions that `lineagekit.toml` names, and steps whose modules do more than define them."""

import json

import pytest

from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of

OF_SALES = {"total": ["sales.price", "sales.units"]}
TOTAL = 'select(total=pl.col("price") * pl.col("units"))'
LISTED = '[datasets.totals]\nfunction = "job:totals"\ninputs = { sales = "sales" }\n'


@pytest.mark.parametrize(
    "code",
    [
        f"def totals(sales): return sales.{TOTAL}",
        f"def totals(sales: pl.LazyFrame, /): return sales.{TOTAL}.collect()",
        'def totals(sales: "pl.DataFrame"): return sales.select(total=sales["price"] * sales["units"])',
        'def totals(sales): return sales.select(total=sales["price"] * sales.get_column("units"))',
        f"async def totals(sales): return sales.{TOTAL}",
        f"def totals(): return lambda sales: sales.{TOTAL}",
        f"def totals(sales): sales.{TOTAL}.sink_parquet('t.parquet'); return Path('t.parquet')",
        f"def timed(f): return lambda *a, **k: f(*a, **k)\n@timed\ndef totals(sales): return sales.{TOTAL}",
    ],
)
def test_a_function_needs_no_decorator(exact, code):
    assert inputs_of(exact(code, "", tables=LISTED), "totals") == OF_SALES


def test_arguments_become_what_is_annotated(exact):
    code = """
        import dataclasses

        @dataclasses.dataclass
        class Options:
            column: str

        class Reports:
            @staticmethod
            def top(folder: Path, options: Options, least=0):
                sales = pl.read_parquet(folder / "sales.parquet")
                return sales.select(top=pl.col(options.column).clip(least))
    """
    tables = """
        [datasets.top]
        function = "reports.sales:Reports.top"
        arguments = { folder = "data", options = { column = "units" }, least = 3 }
    """
    document = exact("", "", {"src/reports/__init__.py": "", "src/reports/sales.py": code}, tables)
    top = column_of(document, "top", "top")
    assert (inputs_of(document, "top"), top["file"], top["line"]) == (
        {"top": ["sales.units"]},
        "src/reports/sales.py",
        12,
    )
    assert "3" in top["expression"]


def test_one_function_makes_several_datasets(exact):
    tables = "".join(
        f'[datasets.of_{name}]\nfunction = "job:shops"\ninputs = {{ frame = "{name}" }}\n'
        for name in ("sales", "rates")
    )
    document = exact("def shops(frame): return frame.select('shop')", "", tables=tables)
    assert [inputs_of(document, name) for name in ("of_sales", "of_rates")] == [
        {"shop": ["sales.shop"]},
        {"shop": ["rates.shop"]},
    ]


@pytest.mark.parametrize(
    "loading",
    [
        'RATES = pl.read_csv("data/rates.csv")\ndef rates(): return RATES',
        'import functools\n@functools.cache\ndef rates(): return pl.read_csv("data/rates.csv")',
    ],
)
def test_a_frame_that_the_module_keeps_is_followed_in_every_step(exact, loading):
    code = (
        loading
        + "\ndef first(): return rates().select(a='rate')\ndef second(): return rates().select(b='rate')"
    )
    tables = '[datasets.first]\nfunction = "job:first"\n[datasets.second]\nfunction = "job:second"'
    document = exact(code, "", tables=tables)
    assert inputs_of(document, "first") | inputs_of(document, "second") == {
        "a": ["rates.rate"],
        "b": ["rates.rate"],
    }


def test_a_variable_that_a_clone_lacks_is_made_up(cli, clone, monkeypatch):
    code = """
        LEAST = int(os.environ["SHOP_LEAST"])
        def totals(sales):
            return sales.select(total=pl.col("units").clip(LEAST), key=pl.lit(os.environ["SHOP_SALT"]))
    """
    root = clone(code, "", tables=LISTED)
    without = extracted(cli, root, "--strict")
    monkeypatch.setenv("SHOP_LEAST", "12")
    monkeypatch.setenv("SHOP_SALT", "pepper")
    assert extracted(cli, root, "--strict") == without
    assert "<env SHOP_SALT>" in column_of(without, "totals", "key")["expression"]


def test_what_a_python_function_is_made_of_does_not_depend_on_the_machine(cli, clone, monkeypatch):
    code = """
        import datetime
        SALT, STARTED = os.getenv("SHOP_SALT", "none"), datetime.datetime.now()
        def totals(sales):
            return sales.select(pl.col("shop").map_elements(lambda shop: f"{shop}{SALT}{STARTED}", pl.String))
    """
    first = extracted(cli, clone(code, "", tables=LISTED))
    monkeypatch.setenv("SHOP_SALT", "pepper")
    assert extracted(cli, clone(code, "", tables=LISTED, folder="elsewhere")) == first


@pytest.mark.parametrize(
    ("code", "listed", "words"),
    [
        ("def total(sales): pass", LISTED, "Did you mean `total`?"),
        ("totals = 3", LISTED, "is not a function"),
        ("def totals(sales, day): pass", LISTED, "nothing is given for `day`"),
        ("def totals(sale): pass", LISTED, "Did you mean `sale`?"),
        (
            "def totals(sales, least: int): pass",
            LISTED + 'arguments = { least = "many" }',
            "`arguments.least`",
        ),
        ("", LISTED.replace("job:", "gone:"), "No module named 'gone'"),
        (
            "def totals(sales): raise KeyError('password=hunter2 at ' + __file__)",
            LISTED,
            "password=*** at job.py",
        ),
        (
            "def totals(sales): raise ValueError(sales.collect()['shop'][0])",
            LISTED,
            "raised ValueError on generated rows",
        ),
    ],
)
def test_a_function_that_cannot_be_read_keeps_its_dataset(cli, clone, code, listed, words):
    document = extracted(cli, clone(code, "", tables=listed), code=1)
    assert [found[0] for found in findings_of(document)] == ["python-error"]
    assert words in document["diagnostics"][0]["message"]
    totals = dataset_of(document, "totals")
    assert (totals["upstream"], totals["row_confidence"]) == (["sales"], "unknown")
    assert "Birch" not in json.dumps(document)


def test_reading_eagerly_is_no_change_of_logic(cli, clone):
    code = """
        def totals():
            sales = pl.READ_parquet("data/sales.parquet")
            return sales.join(sales.head(3), on="shop")
    """
    tables = '[datasets.totals]\nfunction = "job:totals"'
    lazy, eager = (
        clone(code.replace("READ", verb), "", tables=tables, folder=verb) for verb in ("scan", "read")
    )
    assert extracted(cli, lazy, "--strict")["datasets"] == extracted(cli, eager, "--strict")["datasets"]


def test_a_module_may_look_for_its_settings(exact):
    code = """
        assert Path("column.txt").exists()
        COLUMN = Path("column.txt").read_text()
        def totals(sales): return sales.select(total=COLUMN)
    """
    document = exact(code, "", {"column.txt": "units"}, LISTED)
    assert inputs_of(document, "totals") == {"total": ["sales.units"]}
