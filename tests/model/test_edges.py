import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import lineagekit
from lineagekit import LineageGraph, Node
from lineagekit.model.edges import Network, edges_into
from tests.support.generated.large_projects import warehouse


def test_an_answer_does_not_depend_on_the_walks_before_it():
    document = warehouse(30, width=4)
    shared = LineageGraph.from_document(document)
    nodes = list(shared.to_networkx())[::-3]

    def hops(graph, node):
        return graph.hops(node, "upstream", rows=True), graph.hops(node, "downstream", rows=True)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda node: hops(shared, node), nodes))
    assert together == [hops(LineageGraph.from_document(document), node) for node in nodes]


def test_only_the_datasets_that_a_question_is_about_are_loaded():
    graph = lineagekit.from_sql("CREATE TABLE b AS SELECT x FROM a; CREATE TABLE c AS SELECT x FROM b")
    loaded = []

    def edges(dataset):
        loaded.append(dataset.name)
        return edges_into(dataset)

    network = Network(graph.datasets, edges)
    assert network.targets(Node("a", "x")) == [Node("b", "x")]
    assert network.sources(Node("b", "x")) == [Node("b"), Node("a", "x")]
    assert loaded == ["a", "b"]


def test_a_star_carries_a_column_that_is_not_listed():
    graph = lineagekit.from_sql("CREATE VIEW v AS SELECT * FROM t")
    assert graph.downstream(Node("t", "unlisted")) == [Node("v", "*")]


def test_a_graph_that_has_been_walked_can_be_pickled():
    graph = lineagekit.from_sql("CREATE TABLE b AS SELECT x FROM a")
    assert graph.upstream("b.x") == [Node("a", "x")]
    assert pickle.loads(pickle.dumps(graph)).downstream("a.x") == [Node("b", "x")]


def test_a_build_without_tags_does_not_import_networkx(tmp_path):
    (tmp_path / "b.sql").write_text("CREATE TABLE b AS SELECT x FROM a")
    code = "import sys, lineagekit; lineagekit.from_project(sys.argv[1]); print('networkx' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout == "False\n"
