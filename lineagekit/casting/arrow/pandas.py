"""pandas frames as the input and output of a cast. Rows keep their index labels."""

from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa

from lineagekit.casting.arrow.tables import as_type
from lineagekit.casting.arrow.zones import zones_in
from lineagekit.casting.fields import Field
from lineagekit.casting.plan import CastPlan, Column
from lineagekit.engines.files.records import to_frame
from lineagekit.engines.polars.casts import polars_type
from lineagekit.model.zones import offset_minutes
from lineagekit.types.arrow import to_arrow_type

_NULLABLE = {
    **{getattr(pa, f"int{bits}")(): getattr(pd, f"Int{bits}Dtype")() for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): getattr(pd, f"UInt{bits}Dtype")() for bits in (8, 16, 32, 64)},
    pa.bool_(): pd.BooleanDtype(),
}


class PandasHost:
    def __init__(self, frame: pd.DataFrame, schema: Field) -> None:
        self._frame, self._types = frame, schema.dtype.members
        self._labels = {str(label): label for label in frame.columns}

    def __len__(self) -> int:
        return len(self._frame)

    def _column(self, name: str) -> "pd.Series[Any]":
        return self._frame[self._labels[name]]

    def to_polars(self, name: str) -> pl.Series:
        values, dtype = to_frame(self._column(name).to_frame(name)).to_series(), self._types[name]
        # Python's datetimes arrive in UTC.
        return values.cast(polars_type(dtype)) if zones_in(dtype) and not self.is_settled(name) else values

    def has_nulls(self, name: str) -> bool:
        return self._column(name).hasnans

    def is_settled(self, name: str) -> bool:
        return not pd.api.types.is_object_dtype(self._column(name))

    def take(self, rows: pl.Series) -> pd.DataFrame:
        return self._frame.take(rows.to_numpy())

    def build(self, plan: CastPlan, computed: pl.DataFrame, rows: pl.Series | None) -> pd.DataFrame:
        positions = slice(None) if rows is None else rows.to_numpy()
        columns = {
            self._labels.get(column.name, column.name): (
                _from_polars(computed[column.name], column)
                if column.name in computed
                else self._column(column.source or column.name).iloc[positions]
            ).reset_index(drop=True)
            for column in plan.columns
        }
        index = self._frame.index[positions]
        return pd.DataFrame(columns, index=pd.RangeIndex(len(index)), copy=False).set_axis(index)


def _from_polars(values: pl.Series, column: Column) -> Any:
    array, dtype = values.to_arrow(), column.target.dtype
    if any(offset_minutes(zone) is not None for zone in zones_in(dtype)):
        array = as_type(array, column, pa.field(column.name, to_arrow_type(dtype)))
    # As NumPy arrays, nested integers with a null among them would become floats.
    if values.dtype.is_nested():
        return pd.Series(pd.arrays.ArrowExtensionArray(array))
    return array.to_pandas(types_mapper=_NULLABLE.get)
