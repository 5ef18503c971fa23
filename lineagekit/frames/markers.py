"""Names that travel inside a plan.

Two frames with one schema have the same plan, so a frame is named by adding a column and dropping it
again. The optimiser removes both steps. The label is in the column's name, which every view of a
plan shows in full, and so do Polars' error messages: it must hold no secret.
"""

from functools import lru_cache
from urllib.parse import quote, unquote

import polars as pl

from lineagekit.model.names import without_secrets

MARK = "__lineagekit_7c1e94d0b5a3"

DATASET, PLACEHOLDER, KNOWN, SOURCE = "dataset", "stand-in", "known", "source"


def mark(frame: pl.LazyFrame, dataset: str) -> pl.LazyFrame:
    """`frame`, standing for the catalog's entry of this name."""
    return labelled(frame, DATASET, dataset)


def mark_known(frame: pl.LazyFrame, key: str) -> pl.LazyFrame:
    """`frame`, standing for the result that `read_frame` is given as `known[key]`."""
    return labelled(frame, KNOWN, key)


def mark_source(frame: pl.LazyFrame, name: str, uri: str, destination: str = "") -> pl.LazyFrame:
    """`frame`, standing for the dataset at `uri`, which commands also accept as `name`."""
    return labelled(frame, SOURCE, *map(without_secrets, (name, uri, destination)))


def labelled(frame: pl.LazyFrame, *label: str) -> pl.LazyFrame:
    name = "|".join([MARK, *(quote(part, safe="/:", errors="surrogatepass") for part in label)])
    return frame.with_columns(pl.lit(None).alias(name)).drop(name)


@lru_cache(maxsize=1024)
def label_of(column: str) -> tuple[str, ...]:
    """What a marker's column says, its kind first; nothing for any other column."""
    head, *parts = column.split("|")
    return tuple(unquote(part) for part in parts) if head == MARK and len(parts) > 1 else ()
