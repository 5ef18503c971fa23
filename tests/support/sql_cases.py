"""The SQL cases in tests/sql/cases, and lineage in the short form in which they state it.

    --- what it shows (postgres, duckdb)      the dialects; `new` marks SQL that only sqlglot 30 parses
    SELECT a + b AS s FROM t WHERE c > 0
    --> result: s = t.a t.b | t.c             a dataset written: its columns' inputs, then its row inputs
    --! unknown-schema                        the codes of all diagnostics
    --= result.Total = t.a:aggregation@left   a column in full: its letter case, each input's kind and side
    --= result | t.c:filter                   the same for the row inputs

`s?` and `|?` are inferred, `s!` and `|!` unknown. After `-->`, names compare in lower case. The tables of
`SCHEMA` are known, and no others.
"""

import re
from pathlib import Path
from typing import NamedTuple

SCHEMA = {
    "t": {"a": "INT", "b": "INT", "c": "INT"},
    "u": {"a": "INT", "d": "INT", "e": "INT"},
    "n": {"id": "INT", "xs": None, "ys": None, "doc": None},
    "dst": {"x": "INT", "y": "INT"},
    "log": {"p": "INT", "q": "INT"},
}
_MARKS = {"exact": "", "inferred": "?", "unknown": "!"}


class Case(NamedTuple):
    id: str
    dialect: str
    needs_new_sqlglot: bool
    sql: str
    datasets: dict[str, str]
    codes: set[str]
    details: set[str]


def load_cases(folder: Path):
    for path in sorted(folder.glob("*.sql")):
        _, *pieces = re.split(r"^--- (.+) \((.+)\)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for name, labels, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            stated = re.findall(r"^--> (\S+): ?(.*)", body, flags=re.MULTILINE)
            datasets = {dataset: _in_order(text) for dataset, text in stated}
            codes = set(" ".join(re.findall(r"^--! (.*)", body, flags=re.MULTILINE)).split())
            details = set(re.findall(r"^--= (.*)", body, flags=re.MULTILINE))
            sql = re.sub(r"^--[>!=].*\n", "", body, flags=re.MULTILINE)
            dialects = [label for label in labels.split(", ") if label != "new"]
            for dialect in dialects:
                yield Case(
                    f"{path.stem}: {name} ({dialect})",
                    dialect,
                    "new" in labels.split(", "),
                    sql,
                    datasets,
                    codes,
                    details,
                )


def lineage_of(graph):
    """Each dataset that is written, in the short form."""
    found = {}
    for dataset in graph.datasets.values():
        if not dataset.is_source:
            columns = [
                f"{column.name}{_MARKS[column.confidence]} = {_spelt(column.inputs)}"
                for column in dataset.columns
                if column.fingerprint
            ]
            rows = f"|{_MARKS[dataset.row_confidence]} {_spelt(dataset.row_inputs)}"
            found[dataset.name.lower()] = _in_order(f"{'; '.join(columns)} {rows}".lower())
    return found


def details_of(graph):
    """Every line that a case could state after `--=`. The inputs are in alphabetical order."""
    found = set()
    for dataset in graph.datasets.values():
        rows = sorted(f"{edge.dataset}.{edge.column}:{edge.kind}" for edge in dataset.row_inputs)
        found.add(" ".join([dataset.name, "|", *rows]))
        for column in dataset.columns:
            inputs = sorted(map(_in_full, column.inputs))
            found.add(" ".join([f"{dataset.name}.{column.name}", "=", *inputs]))
    return found


def _in_full(edge):
    side = f"@{edge.side}" if edge.side else ""
    return f"{edge.dataset}.{edge.column}:{edge.kind}{side}"


def _spelt(edges):
    return " ".join({f"{edge.dataset}.{edge.column}" for edge in edges})


def _in_order(text):
    columns, _, rows = text.partition("|")
    mark = rows[:1] if rows[:1] in ("?", "!") else ""
    pairs = [column.partition("=") for column in columns.split(";") if column.strip()]
    listed = "; ".join(" ".join([name.strip(), "=", *sorted(inputs.split())]) for name, _, inputs in pairs)
    return " ".join([listed, f"|{mark}", *sorted(rows.removeprefix(mark).split())])
