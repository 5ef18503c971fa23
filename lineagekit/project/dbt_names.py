"""The table that a setting, a contract or a step's input means, where it may give a dbt name."""

from collections.abc import Callable

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.diagnostics import Diagnostic, Location
from lineagekit.model.names import is_location, split_name


def table_meant(written: str, catalog: Catalog, at: Location, report: Callable[[Diagnostic], None]) -> str:
    """The name to look up in `catalog`. A table that has the written name keeps it."""
    models = sorted(catalog.dbt_names.get(written.lower(), ()))
    if not models or is_location(written):
        return written
    table = catalog.find(split_name(written))
    is_taken = table is not None and table.declared
    if len(models) == 1 and not is_taken:
        return models[0]
    names = [catalog.named(model, declare=True).name for model in models]
    if table is None or not is_taken:
        message = (
            f"`{written}` could be {' or '.join(names)}. Put its dbt package before it, or name the table."
        )
        report(Diagnostic("error", "ambiguous-table", message, *at))
    elif names != [table.name] and written.lower() != table.name.lower():
        message = (
            f"`{written}` is taken for {table.name}, though in dbt it means {' or '.join(names)}. "
            "Write the longer name of the one that you mean."
        )
        report(Diagnostic("warning", "ambiguous-table", message, *at))
    return written
