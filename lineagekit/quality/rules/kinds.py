"""The kinds of check, and the arguments of each."""

from typing import Any, Literal, NamedTuple


class Kind(NamedTuple):
    description: str
    level: Literal["row", "table", "either"]
    """Whether it judges each row, so that bad rows can be dropped or quarantined, or the table as a whole."""
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    one_of: tuple[str, ...] = ()
    """Optional arguments of which at least one must be given."""


_COUNTED = ("must", "unit")
_ON_VALUE = ("path", *_COUNTED)
_BOUNDS = ("min", "max", "exclusive_min", "exclusive_max")

KINDS = {
    "row_count": Kind("The number of rows is within bounds.", "table", (), one_of=("min", "max", "must")),
    "not_null": Kind("No listed column is null.", "row", ("columns",), _ON_VALUE),
    "unique": Kind("The columns, taken as one key, do not repeat.", "row", ("columns",), _ON_VALUE),
    "values_in": Kind("Each value is in the list. Case matters.", "row", ("column", "allowed"), _ON_VALUE),
    "freshness": Kind("The newest timestamp is recent.", "table", ("column", "max_age"), ("now", "timezone")),
    "range": Kind("Each value is within bounds, and is not NaN.", "row", ("column",), _ON_VALUE, _BOUNDS),
    "regex": Kind("The pattern matches somewhere in each value.", "row", ("column", "pattern"), _ON_VALUE),
    "expr": Kind(
        "A condition holds for each row, or for the table.", "either", ("expr",), ("type", *_COUNTED)
    ),
    "values_not_in": Kind("No value is in the list.", "row", ("column", "forbidden"), _ON_VALUE),
    "length": Kind(
        "Each text or list has a length within bounds.", "row", ("column",), _ON_VALUE, ("min", "max")
    ),
    "unique_items": Kind("No list holds an item twice.", "row", ("column",), _ON_VALUE),
    "multiple_of": Kind("Each number is a multiple of the factor.", "row", ("column", "factor"), _ON_VALUE),
    "parses_as": Kind(
        "Each value is of the type, or is text that can be read as it.",
        "row",
        ("column",),
        ("format", *_ON_VALUE),
        ("type", "fits"),
    ),
    "foreign_key": Kind(
        "Each key is in another table.", "row", ("columns", "dataset"), ("references", *_COUNTED)
    ),
    "sql": Kind(
        "The one value of a read-only query is compared.", "table", ("query", "must"), ("column", "object")
    ),
}

_ARGUMENTS = {
    "column": "The column's name.",
    "columns": "A list of column names.",
    "min": "The least that passes.",
    "max": "The most that passes.",
    "exclusive_min": "Values must be above this.",
    "exclusive_max": "Values must be below this.",
    "allowed": "The values that pass.",
    "forbidden": "The values that fail. A null in the list makes nulls fail.",
    "max_age": "A duration such as 24h, 7d or PT90M, or seconds.",
    "now": "The instant to measure from. The default is the start of the run.",
    "timezone": "The zone of timestamps that have none. The default is UTC.",
    "pattern": "A regular expression in the RE2 subset.",
    "expr": "SQL text, or a Polars expression.",
    "type": "For expr, ROW or AGGREGATE. For parses_as, date, timestamp, time, integer, number or boolean, "
    "or a kind of text such as uuid or email.",
    "fits": "Exact types, such as int8 or decimal(6, 2), that must hold each value.",
    "factor": "A number above zero.",
    "format": "How the text spells a date, as for strftime. The default is ISO 8601.",
    "dataset": "The other table's name.",
    "references": "The other table's key. The default is the same names.",
    "query": "One SELECT, in which {object} is the table and {property} the column.",
    "object": "Another name by which the query may call the table.",
    "must": 'Comparisons such as {"<": 5} for the value, or for the number of failing rows.',
    "unit": "Whether `must` counts failing `rows` or their `percent`.",
    "path": 'Steps into a nested column: a member\'s name, or "[]" for every item of a list.',
}


def arguments_of(kind: Kind) -> tuple[str, ...]:
    return (*kind.required, *kind.one_of, *kind.optional)


def catalog() -> list[dict[str, Any]]:
    """The kinds as JSON."""
    return [
        {
            "kind": name,
            "description": kind.description,
            "level": kind.level,
            "arguments": [
                {"name": argument, "required": argument in kind.required, "description": _ARGUMENTS[argument]}
                for argument in arguments_of(kind)
            ],
        }
        for name, kind in KINDS.items()
    ]
