"""Whether a page shows every literal and function that can change a column.

Each number, string and function of a query is edited in turn. If that changes a column's fingerprint, the
steps and conditions that the page gives for the column must change too. The queries are TPC-DS from the case
folder, and the Polars cases of the tests.
"""

import yaml

from benchmarks.measuring import Figure
from tests.support.mutations.derivations import polars_findings, sql_findings
from tests.support.polars_cases.tables import load, named_sources


def figures(cases):
    if cases:
        folder = cases / "sql" / "tpcds"
        schema = yaml.safe_load((folder / "schema.yaml").read_text())
        queries = sorted(folder.glob("*.sql"))
        yield _figure("TPC-DS", {path.stem: sql_findings(path.read_text(), schema) for path in queries})
    tables = named_sources()
    yield _figure("Polars cases", {case.id: polars_findings(case.build, tables) for case in load()})


def _figure(name, by_query):
    found = [(query, finding) for query, findings in by_query.items() for finding in findings]
    missed = [f"{query}.{finding.column}: {finding.edit}" for query, finding in found if not finding.is_shown]
    columns = {(query, finding.column) for query, finding in found}
    detail = f"of {len(found):,} changes to {len(columns):,} columns {'; '.join(missed)}"
    return Figure(f"Changes that a page does not show: {name}", len(missed), 0, "", detail.strip())
