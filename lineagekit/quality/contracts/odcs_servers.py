"""What an ODCS `physicalType` means on the contract's own `servers`."""

import re
from dataclasses import replace

from lineagekit.engines.sql_types import parse_sql_type
from lineagekit.model.type_fit import holds
from lineagekit.model.types import ANY, DataType, TimeUnit
from lineagekit.quality.contracts.sections import Section

Dialects = tuple[str, ...]

_DIALECTS = {
    **{name: name for name in ("athena", "bigquery", "clickhouse", "databricks", "duckdb", "hive", "mysql")},
    **{name: name for name in ("oracle", "postgres", "presto", "redshift", "snowflake", "trino")},
    **dict.fromkeys(["sqlserver", "synapse"], "tsql"),
    **dict.fromkeys(["postgresql", "vertica"], "postgres"),
}
# In these, every integer type is a decimal of 38 digits.
_UNSIZED_INTEGERS = ("oracle", "snowflake")
_UNITS: dict[str, TimeUnit] = {"0": "s", "3": "ms", "6": "us"}
_PLACES = re.compile(r"\( *([0-9]) *\)")


def dialects_of(document: Section) -> Dialects:
    servers = (server for server in document.items("servers") if isinstance(server, dict))
    types = (str(server.get("type")).lower() for server in servers)
    return tuple(sorted({_DIALECTS[type_] for type_ in types if type_ in _DIALECTS}))


def server_type(physical: str | None, dialects: Dialects) -> DataType | None:
    """The widest that a server means by it. None where that is what it means in standard SQL."""
    if not physical:
        return None
    meanings = [_meaning(physical, dialect) for dialect in dialects or (None,)]
    widest = next((each for each in meanings if all(holds(each, other) for other in meanings)), ANY)
    return None if widest == parse_sql_type(physical) else widest


def _meaning(physical: str, dialect: str | None) -> DataType:
    type_ = parse_sql_type(physical, dialect) or ANY
    if type_.family == "integer" and dialect in _UNSIZED_INTEGERS:
        return DataType("integer")
    places = _PLACES.search(physical) if type_.family == "timestamp" else None
    return replace(type_, unit=_UNITS.get(places[1])) if places else type_
