"""Keys of records that may be one key in two spellings, as `ID` in some records and `Id` in the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

import polars as pl
from polars.datatypes import DataTypeClass

from lineagekit.engines.polars.compiler import exact_column
from lineagekit.engines.polars.engine import collect
from lineagekit.model.quality.contracts import ELEMENT

_Type = pl.DataType | DataTypeClass
_Path = tuple[str, ...]
_MOST_SPELLINGS = 8


def twin_keys(frame: pl.LazyFrame) -> dict[_Path, str]:
    """Why a check cannot read each such key. Keys that one record gives a value both are plainly two."""
    columns = {name: (exact_column(name), dtype) for name, dtype in frame.collect_schema().items()}
    pairs = list(_alike((), columns))
    if not pairs:
        return {}
    tests = (are_apart.alias(str(position)) for position, (*_, are_apart) in enumerate(pairs))
    return {
        (*parent, key): f"some records spell the key `{first}` and others `{second}`. Spell it in one way"
        for (parent, first, second, _), is_twin in zip(
            pairs, collect(frame.select(tests)).row(0), strict=True
        )
        for key in (first, second)
        if is_twin
    }


def _alike(
    parent: _Path, members: Mapping[str, tuple[pl.Expr, _Type]]
) -> Iterator[tuple[_Path, str, str, pl.Expr]]:
    """Each two keys that differ only in letter case, at any depth, and whether no record has both."""
    spellings = defaultdict(list)
    for name, (values, dtype) in members.items():
        spellings[name.casefold()].append(name)
        yield from _alike((*parent, name), _members(values, dtype))
    for names in spellings.values():
        for first, second in combinations(names[:_MOST_SPELLINGS], 2):
            has_first, has_second = members[first][0].is_not_null(), members[second][0].is_not_null()
            yield parent, first, second, has_first.any() & has_second.any() & ~(has_first & has_second).any()


def _members(values: pl.Expr, dtype: _Type) -> dict[str, tuple[pl.Expr, _Type]]:
    if isinstance(dtype, pl.Struct):
        return {member.name: (values.struct.field(member.name), member.dtype) for member in dtype.fields}
    if isinstance(dtype, pl.List):
        return {ELEMENT: (values.explode(empty_as_null=False), dtype.inner)}
    return {}
