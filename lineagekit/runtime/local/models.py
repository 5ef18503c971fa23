"""A model's statement as it would be on a first run, which is all that can be run without its warehouse."""

from dataclasses import replace

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Step
from lineagekit.project.order import entries
from lineagekit.sql.reader import outline_sql
from lineagekit.sql.state.script import SqlScript


def first_run(record: Step, model: SqlScript, catalog: Catalog) -> tuple[Step, str | None]:
    """The step, and why it cannot be run, if so. Its SQL reads fewer tables than the model depends on."""
    if model.stand_ins is None:
        return record, "a part of its SQL is known only when dbt runs it"
    sql = record.sql or ""
    for stand_in, value in model.stand_ins:
        sql = sql.replace(stand_in, value)
    outline = outline_sql(replace(model, text=sql))
    named = {entry.name for entry in entries(catalog, outline.reads)}
    if outline.writes or named.intersection(record.writes):
        return record, "it needs the rows that an earlier run has stored"
    reads = tuple(name for name in record.reads if name in named or catalog[name].kind == "temporary")
    return replace(record, sql=sql, reads=reads), None
