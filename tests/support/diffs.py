"""A small project in both languages, edits to it, and git repositories to keep it in."""

import os
import subprocess

SHOP = {
    "lineagekit.toml": """\
name = "shop"
dialect = "duckdb"
polars = ["pipelines/*.py"]
contracts = ["contracts/*.yaml"]

[datasets."mart.revenue"]
owner = "finance"

[datasets."mart.scores"]
owner = "growth"

[datasets."mart.contacts"]
owner = "support"
""",
    "contracts/customers.yaml": """\
name: customers
namespace: raw
version: 1.0.0
owner: crm
schema:
  - {name: id, type: integer, required: true}
  - {name: email, type: string, tags: [pii]}
  - {name: country, type: string}
""",
    "sql/raw.sql": """\
CREATE TABLE raw.orders (
  id INT,
  customer_id BIGINT,
  amount DOUBLE,
  tax DOUBLE,
  status TEXT,
  note TEXT
);
""",
    "sql/orders.sql": """\
CREATE TABLE staging.orders AS
WITH paid AS (
  SELECT o.id, o.customer_id, o.amount * 1.2 AS gross, o.tax, o.note
  FROM raw.orders AS o
  WHERE o.status = 'paid'
),
rounded AS (
  SELECT id, customer_id, ROUND(gross, 2) AS total, tax, note FROM paid
)
SELECT
  id,
  customer_id,
  total,
  tax,
  note
FROM rounded;
""",
    "sql/revenue.sql": """\
CREATE TABLE mart.revenue AS
SELECT
  c.country,
  SUM(s.total) AS revenue,
  SUM(s.total - s.tax) AS net
FROM staging.orders AS s
JOIN raw.customers AS c ON c.id = s.customer_id
GROUP BY c.country;
""",
    "sql/contacts.sql": "CREATE VIEW mart.contacts AS\nSELECT id, country\nFROM raw.customers;\n",
    "pipelines/scores.py": """\
import polars as pl

import lineagekit


@lineagekit.dataset("mart.scores", inputs={"orders": "staging.orders", "people": "raw.customers"})
def scores(orders, people):
    large = orders.filter(pl.col("total") > 10)
    doubled = large.with_columns(twice=pl.col("total") * 2)
    joined = doubled.join(people, left_on="customer_id", right_on="id", how="left")
    return joined.select(
        "customer_id",
        "country",
        score=pl.col("twice") + 1,
        weight=pl.col("tax").cast(pl.Float32),
    )
""",
    "pipelines/labels.py": """\
import polars as pl

import lineagekit


def shout(text):
    return "-".join(text.upper())


@lineagekit.dataset("mart.labels", inputs={"people": "raw.customers"})
def labels(people):
    return people.select("id", label=pl.col("country").map_elements(shout, return_dtype=pl.String))
""",
    "sql/best.sql": "CREATE VIEW mart.best AS\nSELECT customer_id,\n  score\nFROM mart.scores;\n",
}


def edited(files, *edits):
    """`files` after each edit: `(file, old text, new text)`, `(file, whole text)`, or `(file, None)`."""
    files = dict(files)
    for name, *change in edits:
        if len(change) == 2:
            assert change[0] in files[name], f"{name} does not hold {change[0]!r}"
            files[name] = files[name].replace(*change)
        elif change[0] is None:
            del files[name]
        else:
            files[name] = change[0]
    return files


def document_of(folder):
    from lineagekit.cli.loading import load_build

    return load_build([str(folder)], None, False).graph.to_document()


def told(diff):
    return [f"{change.grade} {change.kind} {change.place}" for change in diff.changes]


def reached(reach):
    """Columns as `dataset.column`, and a dataset whose rows are reached as `dataset (rows)`."""
    return {
        name
        for found in reach.datasets
        for name in ([f"{found.name} (rows)"] if found.rows else [f"{found.name}.{c}" for c in found.columns])
    }


def git(folder, *arguments, check=True):
    identity = ["-c", "user.name=Data team", "-c", "user.email=data@example.com"]
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, check=check, capture_output=True, text=True)


def commit(folder):
    """Commit all that is in `folder`, which becomes a repository if it is none."""
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Work")
    return folder
