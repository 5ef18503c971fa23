from datetime import datetime

import polars as pl
import pytest


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """A working directory with the Parquet files `t` and `u`."""
    monkeypatch.chdir(tmp_path)
    days = [datetime(2024, 1, day) for day in (1, 2, 3, 4)]
    t = {"k": [1, 2, 3, 3], "a": [10, 20, 30, 45], "b": [1.5, 2.5, 3.5, 4.25], "s": list("xyxz"), "ts": days}
    pl.DataFrame(t).write_parquet("t")
    pl.DataFrame({"k": [1, 2, 3, 4], "c": [5, 6, 7, 8], "n": list("xqrs"), "ts": days}).write_parquet("u")
    return tmp_path
