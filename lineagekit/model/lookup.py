"""Finding the dataset or column that a person typed."""

from collections.abc import Callable, Mapping, Sequence

from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.edges import Node
from lineagekit.model.errors import LineageError

_MOST_OFFERED = 5


def find_dataset(datasets: Mapping[str, Dataset], name: str) -> Dataset | None:
    """The dataset with this name, label, URI or catalog name in any case.

    Otherwise it is the one that dbt calls so, or else the one that ends with it.
    """
    return _find(datasets, name, (_is_spelt, _has_dbt_name, _ends_with))


def find_referred(datasets: Mapping[str, Dataset], referrer: Dataset, name: str) -> Dataset | None:
    """The dataset that a rule on `referrer` calls `name`: one in its own schema comes first.

    The name may stand in SQL, so any table of that name comes before a dbt name.
    """
    schema = referrer.name.rpartition(".")[0]
    try:
        in_its_schema = datasets.get(f"{schema}.{name}")
        return in_its_schema or _find(datasets, name, (_is_spelt, _ends_with, _has_dbt_name))
    except LineageError:
        return None


def _find(
    datasets: Mapping[str, Dataset], name: str, tests: Sequence[Callable[[Dataset, str], bool]]
) -> Dataset | None:
    """By the first of `tests` that any dataset passes."""
    if name in datasets:
        return datasets[name]
    wanted = name.lower().removeprefix("./")
    for test in tests:
        found = [dataset for dataset in datasets.values() if test(dataset, wanted)]
        if len(found) > 1:
            names = " or ".join(sorted(dataset.name for dataset in found))
            raise LineageError(f"`{name}` could be {names}. Give the longer name.")
        if found:
            return found[0]
    return None


def column_node(dataset: Dataset, name: str) -> Node:
    """The node of a column, spelt as its dataset spells it if that lists it."""
    column = dataset.column(name)
    return Node(dataset.name, column.name if column else name)


def find_node(datasets: Mapping[str, Dataset], name: str) -> Node:
    """The dataset and column that `NAME[.COLUMN]` means, trying the longest dataset name first."""
    dots = [position for position in range(1, len(name)) if name[position] == "."]
    cuts = [len(name), *reversed(dots)] if name else []
    lacking: tuple[Dataset, str] | None = None
    # Exact names come first because they need no search through every dataset.
    for cut in sorted(cuts, key=lambda cut: name[:cut] not in datasets):
        dataset = find_dataset(datasets, name[:cut])
        if dataset is None:
            continue
        if cut == len(name):
            return Node(dataset.name)
        if column := dataset.column(name[cut + 1 :]):
            return Node(dataset.name, column.name)
        lacking = lacking or (dataset, name[cut + 1 :])
    raise _no_such_column(*lacking) if lacking else _no_such_dataset(datasets, name)


def _no_such_column(dataset: Dataset, name: str) -> LineageError:
    names = [column.name for column in dataset.columns]
    hint = did_you_mean(name, names) or f" It has: {', '.join(names[:30])}."
    return LineageError(f"{dataset.name} has no column `{name}`.{hint}")


def _no_such_dataset(datasets: Mapping[str, Dataset], name: str) -> LineageError:
    hint = did_you_mean(name.rpartition(".")[0], datasets) if name.count(".") > 1 else ""
    hint = hint or _columns_called(datasets, name) or did_you_mean(name, datasets)
    dbt_names = [dbt_name for dataset in datasets.values() for dbt_name in dataset.dbt_names]
    hint = hint or did_you_mean(name, dbt_names) or did_you_mean(name.rpartition(".")[0], dbt_names)
    hint = hint or " `lineagekit extract` lists the datasets."
    return LineageError(f"No dataset is called `{name}`.{hint}")


def _columns_called(datasets: Mapping[str, Dataset], name: str) -> str:
    found = sorted(
        f"`{key}.{column.name}`" for key, each in datasets.items() if (column := each.column(name))
    )
    more = f" {len(found) - _MOST_OFFERED:,} more have that column." if len(found) > _MOST_OFFERED else ""
    return f" Did you mean {' or '.join(found[:_MOST_OFFERED])}?{more}" if found else ""


def _spellings(dataset: Dataset) -> list[str]:
    names = (dataset.name, *dataset.aliases, dataset.uri, dataset.catalog_name and str(dataset.catalog_name))
    return [name.lower() for name in names if name]


def _is_spelt(dataset: Dataset, wanted: str) -> bool:
    return wanted in _spellings(dataset)


def _has_dbt_name(dataset: Dataset, wanted: str) -> bool:
    return wanted in map(str.lower, dataset.dbt_names)


def _ends_with(dataset: Dataset, wanted: str) -> bool:
    separator = "/" if dataset.kind == "file" else "."
    spellings = (name for name in _spellings(dataset) if ("/" in name) == (separator == "/"))
    return any(name.endswith(separator + wanted) for name in spellings)
