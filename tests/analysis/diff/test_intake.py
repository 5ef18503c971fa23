"""An edited scan option or inline table is a change, though no fingerprint of logic shows it."""

import json

import pytest

import lineagekit
from lineagekit.analysis.diff import diff_documents
from lineagekit.analysis.joining import join_documents
from lineagekit.analysis.temporaries import fold_temporaries
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, Field
from lineagekit.model.build.relation import Relation, combined_rows, source_relation
from lineagekit.model.datasets import Project, Step
from lineagekit.model.names import split_name
from tests.support.diffs import reached, told

STEP = Step("polars", "job.py", 3)
RATES = "It reads `rates.csv` with other options."
BOTH = ["changes-values rows priced", "changes-values logic priced.rate"]


def source(entry, *columns):
    Catalog().set_fields(entry, [Field(column) for column in columns])
    return source_relation(entry)


def pipeline(*calls, rates="rates.csv", joined=True, temporary=False):
    """`priced` takes `price` from sales.csv and `rate` from `rates`, and `report` copies both."""
    builder = GraphBuilder()
    catalog = builder.catalog
    left = source(catalog.at("sales.csv"), "price")
    right = source(catalog.frame(rates) if rates.startswith("frame") else catalog.named(rates), "rate")
    rows = combined_rows("cross", [left.rows, right.rows]) if joined else left.rows
    priced = catalog.temporary(split_name("priced"), "job.py") if temporary else catalog.named("priced")
    builder.create(priced, Relation([*left.columns, *right.columns], rows), STEP)
    for sources in calls:
        builder.note_intake(priced, sources)
    builder.create(catalog.named("report"), source_relation(priced), STEP)
    return builder


def document(*calls, **options):
    return pipeline(*calls, **options).finish().to_document()


def intake(document, name="priced"):
    return next(dataset for dataset in document.datasets if dataset.name == name).source_fingerprints


@pytest.mark.parametrize(
    ("old", "new"),
    [({"rates.csv": "a"}, {"rates.csv": "b"}), ({}, {"rates.csv": "b"}), ({"rates.csv": "a"}, {})],
    ids=["differs", "appears", "goes"],
)
def test_other_options_change_the_rows_and_the_columns_that_read_the_source(old, new):
    diff = diff_documents(document(old), document(new))
    assert told(diff) == BOTH
    assert [(change.message, change.file, change.line) for change in diff.changes] == [
        (RATES, "job.py", 3)
    ] * 2
    assert reached(diff.changes[0].reach) == {"priced (rows)", "report (rows)"}
    assert reached(diff.changes[1].reach) == {"report.rate"}


def test_a_source_that_decides_no_rows_changes_only_its_columns():
    diff = diff_documents(*(document({"rates.csv": way}, joined=False) for way in "ab"))
    assert told(diff) == ["changes-values logic priced.rate"]
    assert reached(diff.reach) == {"report.rate"}


def test_an_inline_table_is_called_so():
    diff = diff_documents(*(document({"frame_1": way}, rates="frame_1") for way in "ab"))
    assert told(diff) == BOTH
    assert {change.message for change in diff.changes} == {"The values of an inline table changed."}


def test_a_document_that_does_not_know_is_not_compared():
    known = document({"rates.csv": "a"})
    sides = [(document(), known), (known, document()), (known, known)]
    assert [diff_documents(*pair).verdict for pair in sides] == ["unchanged"] * 3


def test_another_source_is_not_called_other_options():
    diff = diff_documents(document({"rates.csv": "a"}), document({"fees.csv": "b"}, rates="fees.csv"))
    assert told(diff) == BOTH
    assert not any("options" in change.message for change in diff.changes)


def test_rows_that_change_for_two_reasons_are_one_change():
    diff = diff_documents(document({}, joined=False), document({"rates.csv": "b"}))
    assert told(diff) == BOTH
    assert diff.changes[0].message.startswith("A filter, join") and diff.changes[0].message.endswith(RATES)


def test_a_respelt_source_is_compared_with_itself():
    old = document({"raw.rates": "a"}, rates="raw.rates")
    assert told(diff_documents(old, document({"RAW.RATES": "a"}, rates="RAW.RATES"))) == []
    assert told(diff_documents(old, document({"RAW.RATES": "b"}, rates="RAW.RATES"))) == BOTH


def test_calls_add_up_in_any_order():
    a, b = {"rates.csv": "a"}, {"rates.csv": "b"}
    assert intake(document(a, {}, a, {"sales.csv": "c"})) == {"rates.csv": "a", "sales.csv": "c"}
    assert intake(document(a, b)) == intake(document(b, a))
    assert intake(document(a, b)) not in (a, b)


def test_the_field_is_saved_only_where_it_is_known(tmp_path):
    built = document({})
    built.save(tmp_path / "lineage.json")
    saved = json.loads((tmp_path / "lineage.json").read_text())
    assert {d["name"]: d["source_fingerprints"] for d in saved["datasets"] if "source_fingerprints" in d} == {
        "priced": {}
    }
    assert json.loads(built.model_dump_json()) == saved
    assert intake(lineagekit.LineageDocument.load(tmp_path / "lineage.json")) == {}


def test_it_follows_a_table_that_is_renamed():
    builder = pipeline({"rates.csv": "a"})
    catalog = builder.catalog
    builder.note_intake(catalog.named("report"), {"priced": "b"})
    builder.rename(catalog.named("priced"), catalog.named("costed"))
    renamed = builder.finish().to_document()
    assert (intake(renamed, "costed"), intake(renamed, "report")) == ({"rates.csv": "a"}, {"costed": "b"})


def test_it_passes_to_the_readers_of_a_folded_table():
    old, new = (fold_temporaries(document({"rates.csv": way}, temporary=True)) for way in "ab")
    assert told(diff_documents(old, new)) == [
        "changes-values rows report",
        "changes-values logic report.rate",
    ]


def test_merged_graphs_keep_what_each_knows():
    graphs = [pipeline(*calls).finish() for calls in ([], [{"rates.csv": "a"}], [{"sales.csv": "b"}])]
    merged = graphs[0].merge(*graphs[1:]).to_document()
    assert (intake(merged), intake(merged, "report")) == ({"rates.csv": "a", "sales.csv": "b"}, None)


def test_joined_projects_name_the_source_as_the_joined_graph_does():
    other = GraphBuilder()
    other.show(other.catalog.at("rates.csv"))
    documents = {"one": document({"rates.csv": "a"}), "two": other.finish().to_document()}
    assert intake(join_documents(documents).to_graph(Project()).to_document()) == {"rates.csv@one": "a"}


def test_a_saved_trace_keeps_it_under_the_names_of_the_project(tmp_path):
    (tmp_path / "lineagekit.toml").write_text(
        'traces = ["t.json"]\n[datasets."raw.rates"]\nuri = "rates.csv"'
    )
    built = []
    for calls in ([{"rates.csv": "a"}], [{}], []):
        document(*calls).save(tmp_path / "t.json")
        built.append(lineagekit.from_project(tmp_path).to_document())
    assert [intake(each) for each in built] == [{"raw.rates": "a"}, {}, None]
    assert told(diff_documents(built[0], built[1])) == BOTH
