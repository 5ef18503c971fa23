"""pandas frames as the input and output of a cast. Rows keep their index labels."""

from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa

from lineagekit.casting.plan import Plan
from lineagekit.engines.memory_data import to_frame

_NULLABLE = {
    **{getattr(pa, f"int{bits}")(): getattr(pd, f"Int{bits}Dtype")() for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): getattr(pd, f"UInt{bits}Dtype")() for bits in (8, 16, 32, 64)},
    pa.bool_(): pd.BooleanDtype(),
}


class PandasHost:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._labels = {str(label): label for label in frame.columns}

    def __len__(self) -> int:
        return len(self._frame)

    def _column(self, name: str) -> "pd.Series[Any]":
        return self._frame[self._labels[name]]

    def to_polars(self, name: str) -> pl.Series:
        return to_frame(self._column(name).to_frame(name)).to_series()

    def has_nulls(self, name: str) -> bool:
        return self._column(name).hasnans

    def is_settled(self, name: str) -> bool:
        return not pd.api.types.is_object_dtype(self._column(name))

    def take(self, rows: pl.Series) -> pd.DataFrame:
        return self._frame.take(rows.to_numpy())

    def build(self, plan: Plan, computed: pl.DataFrame, rows: pl.Series | None) -> pd.DataFrame:
        positions = slice(None) if rows is None else rows.to_numpy()
        columns = {
            self._labels.get(column.name, column.name): (
                _from_polars(computed[column.name])
                if column.name in computed
                else self._column(column.source or column.name).iloc[positions]
            ).reset_index(drop=True)
            for column in plan.columns
        }
        index = self._frame.index[positions]
        return pd.DataFrame(columns, index=pd.RangeIndex(len(index)), copy=False).set_axis(index)


def _from_polars(values: pl.Series) -> Any:
    array = values.to_arrow()
    # As NumPy arrays, nested integers with a null among them would become floats.
    if values.dtype.is_nested():
        return pd.Series(pd.arrays.ArrowExtensionArray(array))
    return array.to_pandas(types_mapper=_NULLABLE.get)
