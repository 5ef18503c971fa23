"""Our pushes among a connector's and a person's edits, in a seeded order."""

import random

import pytest

from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from tests.support.openmetadata.others import connector_adds, pairs_of, person_draws, person_sets
from tests.support.openmetadata.server import TOKEN, StandIn
from tests.support.openmetadata.shop import document_of

SOURCES, TARGETS, COLUMNS = ["a", "b"], ["x", "y"], ["p", "q", "r"]
SCHEMA = {f"s.{table}": dict.fromkeys(COLUMNS, "INT") for table in SOURCES + TARGETS}


def fqn(*names):
    return ".".join(["wh.db.s", *names])


class History:
    """A catalog, and what each party may expect of it."""

    def __init__(self, server, seed):
        self.server, self.dice = server, random.Random(seed)
        self.ours, self.theirs, self.their_edges, self.their_words = set(), set(), set(), {}
        for table in SOURCES + TARGETS:
            server.add_table("wh", "db", "s", table, **dict.fromkeys(COLUMNS, "INT"))

    def some(self, items):
        return self.dice.sample(items, self.dice.randint(1, 2))

    def project(self):
        """Its SQL, and for each of its edges the pairs."""
        statements, edges = [], {}
        for target in self.some(TARGETS):
            tables = self.some(SOURCES)
            readable = [(table, column) for table in tables for column in COLUMNS]
            feeds = {column: self.some(readable) for column in self.some(COLUMNS)}
            sums = ", ".join(" + ".join(map(".".join, inputs)) for inputs in feeds.values())
            read = ", ".join(f"s.{table}" for table in tables)
            statements.append(f"INSERT INTO s.{target} ({', '.join(feeds)}) SELECT {sums} FROM {read}")
            for column, inputs in feeds.items():
                for table, name in inputs:
                    edges.setdefault((table, target), set()).add((fqn(table, name), fqn(target, column)))
        return ";\n".join(statements), edges

    def push(self):
        sql, edges = self.project()
        document, prune = document_of(sql, SCHEMA), self.dice.random() < 0.5
        # A client of its own each time, as on a clean CI machine.
        assert OpenMetadataCatalog(self.server.url, token=TOKEN).push(document, prune=prune).ok
        wanted = set().union(*edges.values())
        found = self.server.mappings()
        if prune:
            assert found == wanted | self.theirs
        else:
            on_our_edges = {pair for pair in found if tuple(end.split(".")[3] for end in pair) in edges}
            assert wanted <= on_our_edges <= wanted | self.theirs
            assert self.theirs <= found <= self.theirs | wanted | self.ours
        self.ours = found - self.theirs
        stored = self.server.edges()
        assert self.their_edges <= stored.keys()
        assert {ends: stored[ends]["description"] for ends in self.their_words} == self.their_words
        self.server.received.clear()
        OpenMetadataCatalog(self.server.url, token=TOKEN).push(document, prune=prune)
        assert self.server.writes() == []

    def ends(self):
        return fqn(self.dice.choice(SOURCES)), fqn(self.dice.choice(TARGETS))

    def ingest(self):
        (source, target), column = self.ends(), self.dice.choice(COLUMNS)
        # Writing again a pair that is there already leaves no trace, so only new pairs are tried.
        if names := [
            n for n in self.some(COLUMNS) if (f"{source}.{n}", f"{target}.{column}") not in self.ours
        ]:
            connector_adds(self.server, source, target, names, column)
            self.theirs |= {(f"{source}.{name}", f"{target}.{column}") for name in names}
            self.their_edges.add((source, target))

    def replace(self):
        """Many connectors write a whole edge, whatever was there."""
        (source, target), name, column = self.ends(), self.dice.choice(COLUMNS), self.dice.choice(COLUMNS)
        if (pair := (f"{source}.{name}", f"{target}.{column}")) not in self.ours:
            replaced = pairs_of(self.server.edges().get((source, target), {}))
            mapping = {"fromColumns": [pair[0]], "toColumn": pair[1]}
            self.server.add_edge(source, target, source="ViewLineage", columnsLineage=[mapping])
            self.theirs = self.theirs - replaced | {pair}
            self.their_edges.add((source, target))
            self.their_words.pop((source, target), None)

    def draw(self):
        (source, target), name, column = self.ends(), self.dice.choice(COLUMNS), self.dice.choice(COLUMNS)
        if (pair := (f"{source}.{name}", f"{target}.{column}")) not in self.ours | self.theirs:
            person_draws(self.server, source, target, name, column)
            self.theirs.add(pair)
            self.their_edges.add((source, target))

    def describe(self):
        ends = self.ends()
        self.their_words[ends] = f"Checked {self.dice.randrange(1000)} rows."
        person_sets(self.server, *ends, description=self.their_words[ends])


@pytest.mark.parametrize(
    "version", ["1.7.7", "1.8.9", "1.9.17", "1.10.14", "1.11.4", "1.12.3", "1.13.1", "2.0.7"]
)
@pytest.mark.parametrize("seed", range(2))
def test_theirs_survive_ours_equal_the_graph_and_a_repeat_writes_nothing(version, seed):
    with StandIn(version) as server:
        history = History(server, f"{version} {seed}")
        edits = [history.ingest, history.draw, history.replace, history.describe]
        for _ in range(6):
            for edit in history.dice.choices(edits, weights=(3, 3, 1, 1), k=2):
                edit()
            history.push()
