"""Checks, contracts, exposures and other projects, on documents."""

from lineagekit import from_sql
from lineagekit.analysis.diff import Elsewhere, diff_documents
from lineagekit.analysis.diff.changes import with_elsewhere
from lineagekit.model.datasets import Dataset, Exposure
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.rules import Rule
from tests.support.diffs import reached, told
from tests.support.generated.chains import chain

UNREADABLE = "CREATE TABLE b (x INT, y INT); INSERT INTO b SELECT x, y FROM a WHERE ((("


def guarded():
    """a -> b -> c -> d, each with x and y, and a dataset apart."""
    document = chain("abcd", "xy")
    _, _, c, d = document.datasets
    c.rules = (Rule("x_set", "not_null", ("x",)), Rule("y_set", "not_null", ("y",)), positive(0))
    c.rules += (Rule("enough", "row_count", params={"min": 1}),)
    c.contract = ContractTerms("on_x", fields=(ContractField("x"),))
    d.contract = ContractTerms("on_y", fields=(ContractField("y"),))
    key = Rule("known", "foreign_key", ("k",), {"dataset": "d", "columns": ["x"]})
    document.datasets.append(Dataset("apart", owner="nobody", rules=(key,)))
    document.exposures = [Exposure("board", owner="sales", reads=("d",)), Exposure("other", reads=("a",))]
    return document


def positive(least, severity="fail"):
    return Rule("positive", "range", ("y",), {"min": least}, severity)


def with_rules(*rules):
    document = chain("abc", "xy")
    document.datasets[1].rules = rules
    return document


def test_a_column_reaches_its_own_guards_and_no_others():
    new = guarded()
    new.datasets[1].columns[0].fingerprint = "other"
    [change] = diff_documents(guarded(), new).changes
    assert reached(change.reach) == {"c.x", "d.x"}
    assert [check.name for check in change.reach.checks] == ["x_set", "known"]
    assert (change.reach.contracts, change.reach.exposures) == (("on_x",), ("board",))
    assert change.reach.owners == ("b", "c", "d", "sales")


def test_rows_reach_every_guard_downstream():
    new = guarded()
    new.datasets[1].row_fingerprint = "other"
    [change] = diff_documents(guarded(), new).changes
    assert [check.name for check in change.reach.checks] == ["x_set", "y_set", "positive", "enough", "known"]
    assert change.reach.contracts == ("on_x", "on_y")


def test_a_column_that_a_contract_or_a_check_still_names_is_breaking_to_remove():
    old, new = guarded(), guarded()
    for document in (old, new):
        document.datasets[3].rules = (Rule("x_set", "not_null", ("x",), file="checks.py", line=4),)
    new.datasets[3].columns = []
    x, y = diff_documents(old, new).changes
    assert [(r.kind, r.name, r.file, r.line) for r in x.readers] == [("check", "x_set", "checks.py", 4)]
    assert [(r.kind, r.name) for r in y.readers] == [("contract", "on_y")]
    assert x.grade == y.grade == "breaking"


def test_a_dataset_that_an_exposure_still_reads_is_breaking_to_remove():
    new = chain("ab", "x")
    new.exposures = [Exposure("board", reads=("c",))]
    diff = diff_documents(chain("abc", "x"), new)
    assert (told(diff), diff.changes[0].readers[0].name) == (["breaking removed c"], "board")


def test_rules_are_graded_by_what_they_let_through():
    def graded(old, new):
        return told(diff_documents(with_rules(*old), with_rules(*new)))

    assert graded([], [positive(0)]) == ["additive rule b.y"]
    assert graded([positive(0)], [positive(1)]) == ["additive rule b.y"]
    assert graded([positive(1)], [positive(0)]) == ["cannot-tell rule b.y"]
    assert graded([positive(0)], []) == ["cannot-tell rule b.y"]
    assert graded([positive(0, "drop")], [positive(1, "drop")]) == ["changes-values rule b.y"]
    assert graded([positive(0)], [Rule("renamed", "range", ("y",), {"min": 0}, line=9)]) == []


def test_a_contract_is_additive_to_add_and_breaking_to_remove():
    bare, promised = chain("ab", "x"), chain("ab", "x")
    promised.datasets[1].contract = ContractTerms("b")
    assert told(diff_documents(bare, promised)) == ["additive contract b"]
    assert told(diff_documents(promised, bare)) == ["breaking contract b"]


def test_a_removal_that_reaches_another_project_is_breaking():
    diff = diff_documents(chain("abc", "x"), chain("ab", "x"))
    reader = Elsewhere("billing", "invoices", "x", "payments")
    joined = with_elsewhere(diff, lambda change: [reader])
    assert (diff.verdict, with_elsewhere(diff, lambda change: []).verdict) == ("cannot-tell", "cannot-tell")
    assert (joined.verdict, joined.changes[0].elsewhere) == ("breaking", (reader,))


def test_many_changes_share_a_budget_and_the_whole_reach_stays_whole(monkeypatch):
    monkeypatch.setattr("lineagekit.analysis.diff.compare._HOPS_TO_SHARE", 5000)
    names = [f"t{number:03}" for number in range(201)]
    diff = diff_documents(chain(names, "x"), chain(names, "x", "0"))
    first, last = diff.changes[0].reach, diff.changes[-2].reach
    assert (first.complete, first.datasets[0].name, len(first.datasets)) == (False, "t002", 26)
    assert (last.complete, reached(last)) == (True, {"t200.x"})
    assert (diff.reach.complete, len(diff.reach.datasets)) == (True, 199)


def test_an_unreadable_step_is_reached_as_a_whole_and_no_column_hop_is_made_up():
    old, new = (from_sql(f"CREATE TABLE a AS SELECT x + {n} AS x FROM raw; " + UNREADABLE) for n in (1, 2))
    diff = diff_documents(old.to_document(), new.to_document())
    assert [(str(edge.source), str(edge.target)) for edge in diff.edges if edge.source.dataset == "a"] == [
        ("a.x", "b")
    ]
