"""How scans, sinks, unnamed frames and placeholders get their names and columns."""

from pathlib import Path

import polars as pl
import polars.selectors as cs
import pytest
from polars import col

import lineagekit
from lineagekit.frames.markers import mark, mark_known
from lineagekit.frames.placeholders import empty_frame
from lineagekit.frames.reader import read_frame
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Field
from lineagekit.model.datasets import Step
from lineagekit.model.types import FLOAT64, INT64, STRING
from tests.support.frames import codes_of, inputs_of, result_of, source, spelt

DATA = pl.DataFrame({"k": [1, 2], "x": [0.5, 1.5]})
FORMATS = ["parquet", "csv", "ipc", "ndjson"]

pytestmark = pytest.mark.usefixtures("here")


def write(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        getattr(DATA, f"write_{path.suffix[1:]}")(path)


@pytest.mark.parametrize("format_", FORMATS)
def test_a_scan_names_itself_and_what_it_makes_up_has_no_inputs(format_, here):
    write(path := f"data/t.{format_}")
    scan = getattr(pl, f"scan_{format_}")(here / path, row_index_name="i", include_file_paths="from")
    assert inputs_of(result_of(scan)) == {"i": [], "k": [f"{path}.k"], "x": [f"{path}.x"], "from": []}
    assert inputs_of(result_of(mark(scan, "t"))) == {"i": [], "k": ["t.k"], "x": ["t.x"], "from": []}


@pytest.mark.parametrize("format_", FORMATS)
def test_a_scan_read_from_the_text(format_, text_only):
    write(path := f"t.{format_}")
    dataset = result_of(getattr(pl, f"scan_{format_}")(path, row_index_name="i", include_file_paths="from"))
    assert inputs_of(dataset) == {"i": [], "k": [f"{path}.k"], "x": [f"{path}.x"], "from": []}
    assert dataset.is_exact


@pytest.mark.parametrize("format_", FORMATS)
def test_a_concat_of_scans_keeps_them_apart(format_):
    write(*(paths := [f"{name}.{format_}" for name in "abc"]))
    scans = [getattr(pl, f"scan_{format_}")(path) for path in paths]
    assert result_of(pl.concat(scans)).upstream == tuple(paths)


@pytest.mark.parametrize(
    ("files", "scanned", "name"),
    [
        (["d/orders_01.parquet", "d/orders_02.parquet"], "d/orders_*.parquet", "d/orders_*.parquet"),
        (["d/a.parquet", "d/b.parquet", "d/c.parquet"], "d", "d/*.parquet"),
        (["d/1/t.parquet", "d/2/t.parquet"], "d/*/t.parquet", "d/*/t.parquet"),
        (["d/a.parquet", "d/e/b.parquet"], "d/**/*.parquet", "d/**/*.parquet"),
        (["d/y=1/m=1/0.parquet", "d/y=1/m=2/0.parquet"], "d", "d"),
        (["d/y=1/0.parquet"], "d", "d"),
        (["d/y=1/0.parquet", "d/y=2/0.parquet"], "d/y=1/0.parquet", "d/y=1/0.parquet"),
    ],
)
def test_many_files_are_one_dataset(files, scanned, name):
    write(*files)
    assert result_of(pl.scan_parquet(scanned)).upstream == (name,)


def test_a_hive_key_is_a_column_of_the_folder(either_view):
    write("d/y=1/0.parquet", "d/y=2/0.parquet")
    assert inputs_of(result_of(pl.scan_parquet("d"))) == {"k": ["d.k"], "x": ["d.x"], "y": ["d.y"]}


def test_a_lazy_sink_names_the_result():
    frame = source("t", k=pl.Int64, x=pl.Float64).select("x")
    sinks = [
        frame.sink_parquet("out/a.parquet", lazy=True),
        frame.sink_csv(pl.PartitionBy("b", key="x"), lazy=True),
    ]
    for sink, name in zip(sinks, ["out/a.parquet", "b"], strict=True):
        dataset = lineagekit.from_polars(sink).datasets[name]
        assert (dataset.kind, inputs_of(dataset), dataset.columns[0].type) == (
            "file",
            {"x": ["t.x"]},
            FLOAT64,
        )
    together = lineagekit.from_polars(pl.collect_all(sinks, lazy=True))
    assert {name: [c.type for c in d.columns] for name, d in together.datasets.items() if name != "t"} == {
        "b": [FLOAT64],
        "out/a.parquet": [FLOAT64],
    }
    assert not list(Path().iterdir())


def test_a_computed_partition_key_is_a_column_of_the_folder():
    folder = pl.PartitionBy("out", key={"bucket": col("k") % 8})
    sink = source("t", k=pl.Int64, x=pl.Float64).sink_parquet(folder, lazy=True)
    dataset = lineagekit.from_polars(sink).datasets["out"]
    assert inputs_of(dataset) == {"k": ["t.k"], "x": ["t.x"], "bucket": ["t.k"]}
    assert (str(dataset.column("bucket").type), dataset.is_exact) == ("int64", True)


def test_a_sink_has_no_secret_in_its_name():
    sink = source("t", k=pl.Int64).sink_parquet("s3://key:secret@bucket/a.parquet?token=secret", lazy=True)
    document = lineagekit.from_polars(sink).to_document()
    assert "s3://bucket/a.parquet" in [dataset.name for dataset in document.datasets]
    assert "secret" not in document.model_dump_json()


def test_a_query_that_writes_the_file_that_it_reads():
    write("t.csv")
    graph = lineagekit.from_polars(pl.scan_csv("t.csv").select(y="x"), "t.csv")
    assert [node.column for node in graph.upstream("t.csv.y")] == ["x"]


def test_an_unnamed_frame_has_a_stable_name_and_a_cure(either_view):
    graph = lineagekit.from_polars(DATA.lazy().select("x"), "result")
    assert graph.datasets["result"].upstream == ("frame_257f65",)
    assert "add_source" in graph.diagnostics[0].message


def test_unnamed_frames_are_one_only_if_their_data_is():
    copy = pl.DataFrame(DATA.to_dict(as_series=False))
    assert len(result_of(DATA.lazy().join(DATA.lazy(), on="k")).upstream) == 1
    assert len(result_of(DATA.lazy().join(copy.lazy(), on="k")).upstream) == 2


def test_frames_made_by_python_or_from_bytes_are_unnamed_sources():
    for frame in (pl.defer(lambda: DATA, schema=DATA.schema), pl.scan_csv(b"k,x\n1,2")):
        graph = lineagekit.from_polars(frame, "result")
        assert (codes_of(graph), graph.datasets["result"].is_exact) == (["unnamed-frame"], True)


def test_a_frame_of_literals_has_no_source():
    assert result_of(pl.select(x=1, eager=False)).upstream == ()


def test_lineage_crosses_a_collect():
    builder = GraphBuilder()
    first = mark(DATA.lazy(), "t").filter(col("k") > 1).select(y=col("x") * 2)
    known = {"1": read_frame(first, builder).relation}
    relation = read_frame(
        mark_known(first.collect().lazy(), "1").select(z="y"), builder, known=known
    ).relation
    assert [(name, spelt(value.inputs)) for name, value in relation.columns] == [("z", ["t.x"])]
    assert spelt(relation.rows.inputs) == ["t.k"]


def built_from_guesses(step):
    builder = GraphBuilder()
    entry = builder.catalog.named("t", declare=True)
    builder.catalog.set_fields(
        entry, [Field("sure", INT64), Field("text", STRING), Field("guess", FLOAT64, True), Field("open")]
    )
    relation = read_frame(step(empty_frame(entry)), builder).relation
    builder.create(builder.catalog.named("result"), relation, Step("polars"))
    return builder.finish().datasets["result"]


def test_a_type_that_follows_from_a_guess_is_a_guess():
    dataset = built_from_guesses(
        lambda t: t.with_columns(
            twice=col("guess") * 2, big=col("guess") > 1, cast=col("guess").cast(pl.Int8)
        )
    )
    assert {c.name: (c.type and str(c.type), c.type_guessed) for c in dataset.columns} == {
        "sure": ("int64", False),
        "text": ("string", False),
        "guess": ("float64", True),
        "open": (None, False),
        "twice": ("float64", True),
        "big": ("boolean", False),
        "cast": ("int8", False),
    }
    assert dataset.is_exact


def test_columns_picked_by_a_guessed_type_are_inferred():
    dataset = built_from_guesses(lambda t: t.select("text", total=pl.sum_horizontal(cs.numeric())))
    assert [column.confidence for column in dataset.columns] == ["exact", "inferred"]
    assert inputs_of(dataset)["total"] == ["t.guess", "t.open", "t.sure"]
    assert not built_from_guesses(lambda t: t.drop("open").select(cs.integer())).is_exact
    assert not built_from_guesses(lambda t: t.drop("open").select("sure", cs.date())).is_exact
    assert built_from_guesses(lambda t: t.drop_nulls(cs.float()).select("sure")).row_confidence == "inferred"


def test_a_column_of_unknown_type_is_given_one_that_the_step_can_run_with():
    dataset = built_from_guesses(lambda t: t.filter(col("open") > 10).select("open", "sure"))
    assert (inputs_of(dataset), dataset.is_exact) == ({"open": ["t.open"], "sure": ["t.sure"]}, True)
    assert dataset.columns[0].type is None
    with pytest.raises(lineagekit.LineageError, match="absent"):
        built_from_guesses(lambda t: t.select("absent"))


def test_guesses_are_followed_into_a_sink_and_past_a_resolved_schema():
    def resolved(t):
        frame = t.select(cs.numeric())
        frame.collect_schema()
        return frame

    assert not built_from_guesses(resolved).is_exact
    assert not built_from_guesses(lambda t: resolved(t).sink_csv("a.csv", lazy=True)).is_exact


def test_a_selector_that_no_guess_can_change_is_exact():
    assert built_from_guesses(lambda t: t.select("sure", "text").select(cs.numeric())).is_exact
    assert built_from_guesses(lambda t: t.fill_null(0)).is_exact
