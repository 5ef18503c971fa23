"""A project whose names and descriptions mean something to Markdown, MDX or a site generator."""

import json

TEXTS = [
    "<script>alert(1)</script>",
    "{1 + 1} and {",
    "import x from 'y'",
    "export const a = 1",
    "a|b `c` **d** _e_ [f](g.md) ![h](i.png)",
    "costs $5 or $6, ~~so~~ &amp; <!-- no -->",
    ":::note",
    "!!! note",
    "=== tab",
    "1. first",
    "ends in #",
    "ends in \\",
    "a heading {#id}",
    "ratio a:b and :c[d]",
    "</a></code></details>",
    "@team (it's)",
    "http://[x and www.example.com/{a}",
]
TABLES = [
    *("index", "README", "datasets", "con", "_partial", "01_x", "x", "1.x", "2024", "page.html", "a--b", "ü"),
    *TEXTS,
]
FILE = "sql/a b#(c)%&{d}'.sql"


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def hostile_files():
    columns = ", ".join(f"c{n} || '{{|<' AS {_quoted(text)}" for n, text in enumerate(TEXTS))
    tables = [f"CREATE TABLE {_quoted(name)} AS SELECT c0 FROM raw.t;" for name in TABLES]
    described = [
        f"[datasets.{json.dumps(name)}]\ndescription = {json.dumps(text)}\nowner = {json.dumps(text)}\n"
        for name, text in zip(TABLES, TEXTS, strict=False)
    ]
    fields = [
        {"name": f"c{n}", "type": "string", "description": text, "tags": [text], "allowed": [text]}
        for n, text in enumerate(TEXTS)
    ]
    return {
        "lineagekit.toml": 'name = "{a} <b>"\ndialect = "postgres"\ncontracts = ["t.yaml"]\n'
        + "".join(described),
        "t.yaml": json.dumps({"name": "t", "namespace": "raw", "schema": fields}, indent=1),
        FILE: f"CREATE TABLE mart.wide AS SELECT {columns} FROM raw.t;",
        "sql/tables.sql": "\n".join(tables),
        "sql/star.sql": 'CREATE TABLE mart.star AS SELECT * FROM "{un}<known>";',
    }
