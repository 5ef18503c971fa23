"""What users' code finds where it looks for its data."""

import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, names_of
from tests.support.tiers import need_module

PRICE = '.select("price").write_csv("out.csv")'
SECRET_ROWS = pl.DataFrame({"shop": ["top-secret"], "price": [987654.0], "units": [1], "day": [None]})


def sales_at(uri):
    return f'[datasets.more]\nuri = "{uri}"\ncolumns = {{ price = "DOUBLE" }}'


@pytest.mark.parametrize(
    ("uri", "read"),
    [
        ("s3://lake/more.parquet", 'pl.read_parquet("s3://lake/more.parquet", storage_options={"key": "k"})'),
        ("/mnt/lake/more.csv", 'Path("/mnt/lake/more.csv").exists() and pl.read_csv("/mnt/lake/more.csv")'),
        ("~/more.csv", 'pl.read_csv(Path.home() / "more.csv")'),
        ("../more.csv", 'pl.read_csv(Path(__file__).resolve().parents[1] / "more.csv")'),
        ("in/*.csv", 'pl.concat(pl.read_csv(file) for file in sorted(Path("in").glob("*.csv")))'),
        ("in/*.csv", 'pl.read_csv(os.path.join("in", os.listdir("in")[0]))'),
        ("in/*.csv", 'pl.concat(map(pl.read_csv, Path("in").glob("2024-*.csv")))'),
        ("in/day_*.csv", 'pl.read_csv("in/day_2024-01-01.csv")'),
        ("in/a.csv", 'pl.read_csv("in/*.csv")'),
        ("lake/more", 'pl.scan_parquet("lake/more/**/*.parquet").collect()'),
        ("lake/more", 'pl.read_delta("lake/more")'),
        ("more.xlsx", 'pl.read_excel("more.xlsx", sheet_name="Q1")'),
        ("more.csv", 'pl.read_csv(open("more.csv", "rb"), separator=";", skip_rows=2)'),
    ],
)
def test_a_declared_file_is_there(exact, uri, read):
    assert inputs_of(exact(f"({read}){PRICE}", tables=sales_at(uri)), "out.csv") == {"price": ["more.price"]}


@pytest.mark.parametrize(
    "target", ["s3://lake/mid.parquet", "/mnt/lake/mid.parquet", "new/folder/mid.parquet"]
)
def test_what_is_written_anywhere_can_be_read_back(exact, target):
    code = f"""
        if "://" not in "{target}":
            Path("{target}").parent.mkdir(parents=True, exist_ok=True)
        pl.scan_parquet("data/sales.parquet").sink_parquet("{target}")
        pl.read_parquet("{target}"){PRICE}
    """
    document = exact(code)
    assert inputs_of(document, "out.csv") == {"price": [f"{target}.price"]}
    assert inputs_of(document, target)["price"] == ["sales.price"]


@pytest.mark.parametrize(
    "write",
    [
        'frame.write_parquet("x.tmp"); os.replace("x.tmp", "out.parquet")',
        'file = Path(f"x.{os.getpid()}"); frame.write_parquet(file); file.rename("out.parquet")',
        'file = tempfile.mkdtemp() + "/x"; frame.write_parquet(file); shutil.move(file, "out.parquet")',
        '_, file = tempfile.mkstemp(); frame.write_parquet(file); shutil.copy(file, "out.parquet")',
        'b = io.BytesIO(); frame.write_parquet(b); Path("out.parquet").write_bytes(b.getvalue())',
        'b = io.BytesIO(); frame.write_ipc(b); pl.read_ipc(b.getvalue()).write_parquet("out.parquet")',
        'with open("out.parquet", "wb") as file: frame.write_parquet(file)',
    ],
)
def test_a_write_is_followed_to_where_it_ends(exact, write):
    read = (
        'import io, shutil, tempfile\nframe = pl.read_parquet("data/sales.parquet").select(total="price")\n'
    )
    document = exact(read + write)
    assert names_of(document) == ["out.parquet", "rates", "sales"]
    assert inputs_of(document, "out.parquet") == {"total": ["sales.price"]}


@pytest.mark.parametrize(
    "code",
    [
        f'if not Path("out.csv").exists(): pl.read_parquet("data/sales.parquet"){PRICE}',
        """
        new = pl.read_parquet("data/sales.parquet").select("price")
        if Path("out.csv").exists():
            new = pl.concat([pl.read_csv("out.csv"), new])
        new.write_csv("out.csv")
        """,
        f"""
        if Path("_DONE").exists():
            sys.exit()
        pl.read_parquet("data/sales.parquet"){PRICE}
        Path("_DONE").touch()
        """,
        f"""
        new = pl.read_parquet("data/sales.parquet")
        for earlier in sorted(Path(".").glob("day_*.csv"))[-1:]:
            new = new.join(pl.read_csv(earlier), on="shop", how="anti")
        import datetime
        new.write_csv(f"day_{{datetime.date.today()}}.csv")
        new{PRICE}
        """,
        f'pl.concat(map(pl.read_parquet, Path("data").glob("*.parquet"))){PRICE}',
    ],
)
def test_a_laptop_with_data_and_outputs_agrees_with_a_clone(cli, clone, code):
    root = clone(code)
    without = extracted(cli, root, "--strict")
    (root / "data").mkdir()
    SECRET_ROWS.write_parquet(root / "data/sales.parquet")
    (root / "out.csv").write_text("price\n1.5\n")
    (root / "day_2031-05-06.csv").write_text("shop\nnorth\n")
    (root / "_DONE").touch()
    assert extracted(cli, root, "--strict") == without
    assert "sales.price" in inputs_of(without, "out.csv")["price"]


def test_a_job_that_adds_to_its_output_reads_it(exact):
    code = """
        new = pl.read_parquet("data/sales.parquet").select("price")
        if Path("out.csv").exists():
            new = pl.concat([pl.read_csv("out.csv"), new])
        new.write_csv("out.csv")
    """
    assert inputs_of(exact(code), "out.csv") == {"price": ["out.csv.price", "sales.price"]}


def test_a_file_that_is_there_gives_only_its_schema(cli, clone):
    code = 'found = pl.read_parquet("found.parquet")\nassert "top-secret" not in found["shop"]\nfound' + PRICE
    root = clone(code)
    SECRET_ROWS.write_parquet(root / "found.parquet")
    assert inputs_of(extracted(cli, root, "--strict"), "out.csv") == {"price": ["found.parquet.price"]}


def test_settings_are_read_as_they_are(exact):
    code = """
        import csv, json
        column = json.loads(Path("conf/job.json").read_text())["column"]
        names = dict(csv.reader(open("conf/names.csv")))
        pl.read_parquet("data/sales.parquet").select(column).rename(names).write_csv("out.csv")
    """
    document = exact(code, files={"conf/job.json": '{"column": "units"}', "conf/names.csv": "units,count\n"})
    assert inputs_of(document, "out.csv") == {"count": ["sales.units"]}


def test_looking_for_an_undeclared_file_is_a_doubt(cli, clone):
    code = """
        sales = pl.read_parquet("data/sales.parquet")
        if Path("data/fixes.csv").exists():
            sales = sales.update(pl.read_csv("data/fixes.csv"), on="shop")
        sales.write_csv("out.csv")
    """
    document = extracted(cli, clone(code))
    assert findings_of(document) == [("unknown-schema", "job.py", 3)]
    assert column_of(document, "out.csv", "price")["confidence"] == "inferred"


@pytest.mark.parametrize(
    "library",
    [
        'import pandas; frame = pl.from_pandas(pandas.read_csv("data/rates.csv"))',
        'import pandas; frame = pl.from_pandas(pandas.read_csv("data/rates.csv", sep=";"))',
        'import pandas; frame = pl.from_pandas(pandas.read_sql("SELECT * FROM rates", "postgresql://db/x"))',
        'import csv; frame = pl.DataFrame(list(csv.DictReader(open("data/rates.csv"))))',
    ],
)
def test_another_library_finds_a_declared_file_too(cli, clone, library):
    need_module("pandas")
    made = dataset_of(extracted(cli, clone(library + '\nframe.write_csv("out.csv")')), "out.csv")
    assert (made["upstream"], made["row_confidence"]) == (["rates"], "unknown")
    assert [column["name"] for column in made["columns"]] == ["shop", "rate"]


def test_an_undeclared_csv_file_has_its_columns_however_it_was_saved(exact):
    need_module("duckdb")
    saved = "Prices\n\ngröße;price\nklein;1,5\ngroß;２\n".encode("utf-16")
    code = """import duckdb; duckdb.sql("SELECT * FROM 'more.csv'").pl().write_csv("out.csv")"""
    made = dataset_of(exact(code, files={"more.csv": saved}), "out.csv")
    assert {column["name"]: column["type"] for column in made["columns"]} == {
        "größe": "string",
        "price": "float64",
    }


def test_another_library_finds_the_separator_of_an_undeclared_file(cli, clone):
    need_module("pandas")
    code = 'import pandas; pl.from_pandas(pandas.read_csv("more.csv", sep=";")).write_csv("out.csv")'
    document = extracted(cli, clone(code, files={"more.csv": "shop;price\n" + "a;1\n" * 20_000}))
    assert [column["name"] for column in dataset_of(document, "out.csv")["columns"]] == ["shop", "price"]


def test_a_value_that_one_script_leaves_for_another_is_data(cli, clone):
    files = {"z_fit.py": 'Path("mean.txt").write_text(str(pl.read_csv("data/rates.csv")["rate"].mean()))'}
    code = 'pl.read_parquet("data/sales.parquet").select(x=pl.col("price") / float(open("mean.txt").read()))'
    document = extracted(
        cli, clone(code + '.write_csv("out.csv")', 'scripts = ["job.py", "z_fit.py"]', files)
    )
    x = column_of(document, "out.csv", "x")
    assert (x["confidence"], x["expression"]) == ("unknown", 'col("price") / <data>')


QUERY = '"SELECT shop, price * 2 AS twice FROM sales WHERE units > 1"'


@pytest.mark.parametrize(
    ("module", "read"),
    [
        ("sqlite3", f'pl.read_database({QUERY}, sqlite3.connect("/mnt/shop.db"))'),
        ("psycopg", f'pl.read_database({QUERY}, psycopg.connect(os.environ["SHOP_DSN"]))'),
        (
            "sqlalchemy",
            f'pl.read_database({QUERY}, sqlalchemy.create_engine("postgresql://u:pw@db/x").connect())',
        ),
        ("json", f'pl.read_database_uri({QUERY}, "mysql://u:pw@db/x")'),
        ("duckdb", f'duckdb.connect("shop.duckdb", read_only=True).sql({QUERY}).pl()'),
        ("duckdb", f"""duckdb.sql({QUERY}.replace("sales", "'data/sales.parquet'")).pl()"""),
        ("duckdb", f'(sales := pl.scan_parquet("data/sales.parquet"), duckdb.sql({QUERY}).pl())[1]'),
    ],
)
def test_a_database_answers_with_generated_rows(exact, module, read):
    need_module(module)
    document = exact(f"import {module}\nrows = {read}\nrows.write_csv('out.csv')")
    assert inputs_of(document, "out.csv") == {"shop": ["sales.shop"], "twice": ["sales.price"]}


def test_duckdb_finds_the_separator_that_it_asks_for(exact):
    need_module("duckdb")
    query = "COPY (FROM read_csv('data/rates.csv', delim=';')) TO 'out.parquet'"
    document = exact(f'import duckdb\nduckdb.sql("{query}")')
    assert inputs_of(document, "out.parquet") == {"shop": ["rates.shop"], "rate": ["rates.rate"]}


def test_a_table_that_is_written_is_a_dataset_and_stays_as_it_was(exact, clone):
    need_module("sqlalchemy")
    code = 'pl.read_parquet("data/sales.parquet").write_database("mart.sales", "sqlite:///shop.db")'
    assert inputs_of(exact(code), "mart.sales")["price"] == ["sales.price"]
    assert not (clone(code) / "shop.db").exists()


def test_a_local_database_gives_its_tables_and_no_rows(cli, clone):
    code = """
        import sqlite3
        shop = sqlite3.connect("shop.db")
        assert shop.execute("SELECT count(*) FROM staff").fetchone() == (0,)
        pl.read_database("SELECT * FROM staff", shop).write_csv("out.csv")
    """
    root = clone(code)
    with closing(sqlite3.connect(root / "shop.db")) as database:
        database.executescript("CREATE TABLE staff (name TEXT); INSERT INTO staff VALUES ('top-secret')")
    document = extracted(cli, root)
    assert inputs_of(document, "out.csv") == {"name": ["staff.name"]}
    assert "top-secret" not in json.dumps(document)


def test_the_machines_own_files_are_not_there(exact):
    code = 'assert not any(map(os.path.exists, [".env", ".git", "venv"]))\n'
    code += f'pl.read_parquet("data/sales.parquet"){PRICE}'
    document = exact(code, files={".env": "A=1", ".git/HEAD": "", "venv/pyvenv.cfg": ""})
    assert inputs_of(document, "out.csv") == {"price": ["sales.price"]}


def test_a_date_in_the_name_of_a_globs_file_is_data(cli, clone):
    code = """
        from datetime import date
        files = sorted(Path("in").glob("*.csv"))
        days = [pl.read_csv(file).with_columns(day=date.fromisoformat(file.stem)) for file in files]
        pl.concat(days).write_csv("out.csv")
    """
    document = extracted(cli, clone(code, tables=sales_at("in/*.csv")))
    price, day = (column_of(document, "out.csv", name) for name in ("price", "day"))
    assert (price["confidence"], day["confidence"], day["expression"]) == ("exact", "inferred", "<data>")


def test_an_edge_that_takes_several_files_is_found(cli, clone):
    code = """
        files, rates = sorted(Path("in").iterdir()), pl.read_csv("data/rates.csv")
        latest = pl.read_csv(files[-1])
        if len(files) > 1:
            latest = latest.join(rates, left_on="price", right_on="rate")
        latest.write_csv("out.csv")
    """
    made = dataset_of(extracted(cli, clone(code, tables=sales_at("in/*.csv"))), "out.csv")
    assert (made["upstream"], made["row_confidence"]) == (["more", "rates"], "inferred")


def test_files_of_each_day_are_one_dataset(exact):
    files = {f"in/2031-05-0{day}.csv": "price\n1.5\n" for day in (1, 2)}
    document = exact(f'pl.concat(map(pl.read_csv, Path("in").glob("*.csv"))){PRICE}', files=files)
    assert inputs_of(document, "out.csv") == {"price": ["in/*.csv.price"]}


@pytest.mark.parametrize(
    ("write", "name"),
    [
        ('import pyarrow.parquet as pq; pq.write_table(rates.to_arrow(), "made.parquet")', "made.parquet"),
        (
            "import pyarrow.dataset as ds\n"
            'ds.write_dataset(rates.to_arrow(), "lake/made", format="parquet", partitioning=["shop"])',
            "lake/made",
        ),
        ('import json; json.dump(rates.to_dicts(), open("made.json", "w"))', "made.json"),
        ('rates.to_pandas().to_sql("made", "postgresql://db/x", schema="mart")', "mart.made"),
    ],
)
def test_what_another_library_writes_is_unknown(cli, clone, write, name):
    need_module("pandas")
    document = extracted(cli, clone(f'rates = pl.read_csv("data/rates.csv")\n{write}'))
    assert names_of(document) == [name, "rates", "sales"]
    assert (dataset_of(document, name)["upstream"], dataset_of(document, name)["row_confidence"]) == (
        ["rates"],
        "unknown",
    )


def test_the_projects_folder_may_have_any_name(exact):
    code = f'pl.read_parquet("data/sales.parquet").write_csv("mid.csv")\npl.read_csv("mid.csv"){PRICE}'
    document = exact(code, folder="Q1 [old] é")
    assert inputs_of(document, "mid.csv")["price"] + inputs_of(document, "out.csv")["price"] == [
        "sales.price",
        "mid.csv.price",
    ]
