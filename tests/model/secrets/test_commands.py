"""A secret in each place where one can stand reaches no output of any command."""

import json
import subprocess
import sys

import pytest

from tests.support.secrets import Planter, sql_places
from tests.support.servers.web import LocalServer
from tests.support.tiers import need_module

FORMATS = ("table", "json", "csv", "markdown", "mermaid", "openmetadata", "openlineage")
SETTINGS = """
name = "vault"
dialect = "duckdb"
sql = [@SQL@, "own/*.sql"]
contracts = ["*.yaml"]
dbt = "manifest.json"
scripts = ["job.py --password ¤ --api-key=¤", "broken.py --token ¤"]
tokn = "§"
python_seconds = "¤"

[vars]
api_token = "¤"
card_key = "§"

[connections.warehouse]
url_env = "WAREHOUSE_URL"

[connections.mistaken]
url_env = "postgresql://me:¤@127.0.0.1:@PORT@/db"

[datasets."raw.pay"]
uri = "pay.csv"
description = "Log in at https://me:¤@wiki.invalid/pay?page=3&token=¤"

[datasets."raw.logins"]
uri = "logins.csv"

[datasets."raw.far"]
uri = "postgres://me:¤@db.invalid/shop.main.raw.far?sslpassword=¤"
aliases = ["s3://id:¤@bucket/far.parquet?X-Amz-Signature=¤"]
columns = { id = "INT" }

[datasets."mart.signed"]
function = "steps:signed"
inputs = { pay = "raw.pay" }
arguments = { signing_key = "§" }
"""
FILES = {
    "settings.json": '{"hashing": {"salt": "§"}}',
    "pay.csv": "id,card,api_key\n1,a,b\n",
    "own/pay.sql": """
        CREATE TABLE raw.pay (id INT, card TEXT, api_key TEXT);
        CREATE TABLE mart.plain AS
        SELECT decrypt(trim(card), '{{ card_key }}') AS card, 'Token {{ api_token }}' AS header FROM raw.pay;
        CREATE TABLE mart.number AS SELECT id FROM raw.pay WHERE id = 1 OR api_key::INT = CAST('§' AS INT);
        CREATE MACRO open_card(card, k) AS decrypt(card, k);
    """,
    "own/caller.sql": "CREATE TABLE mart.opened AS SELECT open_card(card, '§') AS card FROM raw.pay",
    "own/keys.sql": "CREATE VIEW vault.keys AS SELECT '§' AS current",
    "own/opener.sql": "CREATE VIEW mart.b AS SELECT decrypt(card, current) AS card FROM raw.pay, vault.keys",
    "own/broken.sql": "INSERT INTO mart.broken SELECT decrypt(card, '§) FROM raw.pay",
    "plain.yaml": "name: mart.plain\nschema: {card: string}",
    "number.yaml": "name: mart.number\nschema: {id: {min: 5}}",
    "signed.yaml": "name: mart.signed\nschema: {id: {min: 5}}",
    "refused.yaml": """name: refused\nchecks: [{kind: expr, expr: "decrypt(card, '§') <> ''"}]""",
    "refused_query.yaml": """
        name: query
        checks: [{kind: sql, query: "SELECT decrypt(a, '§') FROM", must: {">": 1}}]
    """,
    "logins.csv": "password,api_key,pin_token,kept_secret\n@LISTED@,¤,£,¤\n",
    "own/logins.sql": "CREATE TABLE mart.copied AS SELECT password AS word FROM raw.logins",
    "copied.yaml": "name: mart.copied\nschema: {word: {max_length: 3}}",
    "logins.yaml": """
        name: raw.logins
        schema:
          password: {type: string, default: "§", pattern: "^(¤)$"}
          api_key: {allowed: ["§", "§"]}
          pin_token: {type: integer, min: £, allowed: [£]}
          kept_secret: {type: string, max_length: 3}
          login: {type: object, fields: {token: {allowed: ["§"], default: "§"}}}
        checks:
          - {kind: values_not_in, column: password, forbidden: ["@LISTED@", "§"]}
          - {kind: values_in, column: pin_token, allowed: ["§"]}
          - {kind: expr, expr: "password NOT IN ('§', '§') AND api_key BETWEEN '§' AND '§'"}
          - {kind: expr, expr: "'§' = lower(password) OR pin_token = £"}
          - {kind: sql, column: password, query: "SELECT max({property}) FROM {object}", must: {"==": "§"}}
          - {kind: sql, query: "SELECT count(*) FROM {object} WHERE api_key NOT IN ('§')", must: {"==": 0}}
    """,
    "malformed.yaml": "name: malformed\npassword: ¤: [",
    "pay.yaml": """
        apiVersion: v3.1.0
        kind: DataContract
        id: pay
        version: 1.0.0
        status: active
        domain: raw
        servers: [{server: main, type: postgres, host: "me:¤@db.invalid", password: "§"}]
        customProperties: [{property: password, value: "§"}]
        schema:
          - name: pay
            properties:
              - {name: card, description: "Opened with password=¤"}
              - name: api_key
                examples: ["§"]
                logicalTypeOptions: {pattern: "(?!¤)"}
                quality:
                  - {metric: invalidValues, arguments: {validValues: ["§"]}, mustBe: 0}
                  - {metric: missingValues, arguments: {missingValues: ["§"]}, mustBe: 0}
                  - {type: custom, engine: other, implementation: {invalid: ["§"]}}
            quality:
              - {type: sql, mustBe: 0, query: "SELECT count(*) FROM {object} WHERE decrypt(card, '§') = ''"}
              - {type: custom, engine: other, implementation: {api_key: "§", url: "https://me:¤@other.invalid"}}
    """,
    "steps.py": """
import polars as pl
from lineagekit.quality import check_output

@check_output([{"kind": "expr", "expr": pl.col("signature").cast(pl.String) != "§"}])
def signed(pay, signing_key):
    return pay.select("id", signature=(pl.col("card") + signing_key).hash())
""",
    "job.py": """
import argparse, json, os
import duckdb
import polars as pl

PEPPER = "§"
parser = argparse.ArgumentParser()
parser.add_argument("--password")
parser.add_argument("--api-key")
given = parser.parse_args()
pay = pl.read_csv("pay.csv")
pay.select(
    address=pl.lit("postgres://me:¤@db.invalid/shop"),
    login=pl.lit("Server=db;Password=¤;"),
    header=pl.lit("Bearer ¤"),
    peppered=(pl.col("card") + PEPPER).hash(),
    looked_up=pl.col("card") + json.load(open("settings.json"))["hashing"]["salt"],
    given=pl.col("card") + given.password + given.api_key,
    from_the_environment=pl.col("card") + os.environ["CARD_SALT"],
    is_ours=pl.col("api_key") == "§",
    client_secret=pl.lit("§"),
).write_csv("out.csv")
duckdb.sql("COPY (SELECT card, '§' AS api_token FROM pay) TO 'copied.csv'")
""",
    "broken.py": """
import polars as pl

pl.scan_csv("pay.csv", storage_options={"aws_secret_access_key": "§"})
raise ConnectionError("postgres://me:¤@db.invalid refused {'password': '§'}")
""",
}
MANIFEST = {
    "metadata": {"adapter_type": "duckdb", "project_name": "p"},
    "nodes": {
        "model.p.cards": {
            "unique_id": "model.p.cards", "name": "cards", "resource_type": "model", "package_name": "p",
            "relation_name": "mart.cards", "original_file_path": "models/cards.sql",
            "raw_code": "select decrypt(trim(card), '§') as card from raw.pay",
            "compiled_code": "select decrypt(trim(card), '§') as card, api_key as password from raw.pay",
            "config": {"post-hook": [{"sql": "insert into log select decrypt(a, '§') from t"}]},
        },
        "test.p.accepted_values_cards_password__@WORD@.1f": {
            "unique_id": "test.p.accepted_values_cards_password__@WORD@.1f", "resource_type": "test",
            "name": "accepted_values_cards_password__@WORD@", "package_name": "p", "column_name": "password",
            "original_file_path": "models/cards.yml", "depends_on": {"nodes": ["model.p.cards"]},
            "test_metadata": {"name": "accepted_values", "kwargs": {"values": ["@WORD@"]}},
        },
        "test.p.opens": {
            "unique_id": "test.p.opens", "name": "opens", "resource_type": "test", "package_name": "p",
            "original_file_path": "tests/opens.sql", "depends_on": {"nodes": ["model.p.cards"]},
            "raw_code": "select 1 from {{ ref('cards') }} where decrypt(card, '§') is null",
            "config": {"where": "decrypt(card, '§') > 'a'"},
        },
    },
    "exposures": {
        "exposure.p.board": {
            "unique_id": "exposure.p.board", "name": "board", "depends_on": {"nodes": ["model.p.cards"]},
            "url": "https://bi.invalid/board?id=7&access_token=¤",
        }
    },
}  # fmt: skip
RUN_RESULTS = {
    "metadata": {"dbt_schema_version": "v6", "generated_at": "2024-01-17T12:00:00Z"},
    "results": [
        {"unique_id": "test.p.opens", "status": "error", "message": "LINE 1: decrypt(card, '§')"},
        {"unique_id": "test.p.accepted_values_cards_password__@WORD@.1f", "status": "fail", "failures": 1},
    ],
}


def planted_project(project, planter, folder, port):
    places = {f"{dialect}/{number}.sql": sql for number, (dialect, sql) in enumerate(sql_places())}
    dialects = sorted({name.partition("/")[0] for name in places})
    listed = ", ".join(f'{{ files = "{dialect}/*.sql", dialect = "{dialect}" }}' for dialect in dialects)
    files = FILES | places | {
        "lineagekit.toml": SETTINGS.replace("@SQL@", listed).replace("@PORT@", str(port)),
        "manifest.json": json.dumps(MANIFEST, ensure_ascii=False),
        "run_results.json": json.dumps(RUN_RESULTS, ensure_ascii=False),
    }  # fmt: skip
    listed, word = planter.planted("¤"), planter.planted("€")
    texts = {name: text.replace("@LISTED@", listed).replace("@WORD@", word) for name, text in files.items()}
    return project({name: planter.planted(text) for name, text in texts.items()}, folder)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_no_command_shows_a_secret(cli, project, tmp_path, monkeypatch, caplog, seed):
    need_module("duckdb")
    planter, out = Planter(seed), tmp_path / "out"
    with LocalServer(lambda request: (404, {})) as server:
        port = server.server_port
        url = planter.planted(f"http://me:¤@127.0.0.1:{port}/api?token=¤")
        for variable in ("CARD_SALT", "LINEAGEKIT_TOKEN"):
            monkeypatch.setenv(variable, planter.planted("¤"))
        monkeypatch.setenv("WAREHOUSE_URL", planter.planted("duckdb:///missing.duckdb?motherduck_token=¤"))
        old, new = (planted_project(project, planter, folder, port) for folder in ("old", "new"))
        saved = out / "docs/lineage.json"
        commands = [
            ["build", new, "--out", out / "docs", "--results", new / "run_results.json"],
            ["build", old, "--out", out / "old"],
            *(["extract", saved, "--format", format_] for format_ in FORMATS),
            ["upstream", "mart.plain.card", saved],
            ["downstream", "raw.pay.card", saved, "--format", "json"],
            *(
                ["diff", out / "old/lineage.json", saved, "--format", f]
                for f in ("terminal", "markdown", "json")
            ),
            ["check", new, "--run", *(f"--out={out}/check.{suffix}" for suffix in ("json", "md", "xml"))],
            ["check", new, "--record", url],
            ["build", new, "--out", out / "checked", "--results", out / "check.json"],
            ["verify", new, "--dataset", "mart.number", "--dataset", "mart.plain"],
            *(
                ["push", catalog, saved, "--url", url]
                for catalog in ("openmetadata", "openlineage", "service")
            ),
            ["push", "openlineage", saved, "--url", f"http://127.0.0.1:{port}", "--namespace", url],
            ["pull", "openmetadata", new, "--url", url],
            ["pull", "database", new, "--dry-run"],
            ["pull", "database", new, "--dry-run", "--url-env", url],
            ["pull", "files", new / "pay.csv", new / "logins.csv", "--dry-run"],
            ["extract", url],
            ["token", "list", "--database", planter.planted("mysql://me:¤@db.invalid/x")],
        ]
        shown = {" ".join(map(str, command[:4])): "".join(cli(*command)[1:]) for command in commands}
        shown["requests"] = "".join(str(request.body) for request in server.received)
    arguments = planter.planted("job.py --password ¤ --api-key=¤").split()
    traced = subprocess.run(
        [sys.executable, "-m", "lineagekit", "trace", "--out", out / "trace.json", *arguments],
        cwd=new, capture_output=True, text=True, check=True,
    )  # fmt: skip
    shown |= {"trace": traced.stdout + traced.stderr, "log": caplog.text}
    shown |= {str(file): file.read_text() for file in out.rglob("*") if file.is_file()}

    columns = {found["name"]: found["columns"] for found in json.loads(saved.read_text())["datasets"]}
    assert all(
        columns[name] for name in ("out.csv", "copied.csv", "mart.signed", "mart.cards", "mart.opened")
    )
    checked = {
        found["dataset"]: found["results"] for found in json.loads(shown[f"{out}/check.json"])["datasets"]
    }
    assert [found["fails_count"] for found in checked["raw.logins"] if found["kind"] == "values_not_in"] == [
        1
    ]
    assert checked["mart.copied"][-1]["status"] == "FAIL"
    assert "accepted_values_cards_password__***" in saved.read_text()
    assert "columnLineage" in shown["requests"]
    leaks = {where: planter.found_in(text) for where, text in shown.items()}
    assert {where: found for where, found in leaks.items() if found} == {}
