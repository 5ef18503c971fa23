"""A push through a proxy that misbehaves ends with the catalog that a quiet push makes."""

import itertools
import json
import re
import threading
import time

import pytest

from lineagekit import LineageError
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.server import TOKEN, StandIn


def push(server, jobs=1, prune=False):
    catalog = OpenMetadataCatalog(server.url, token=TOKEN, jobs=jobs)
    return catalog.push(guarded_document(), results=RUN, create_missing=True, prune=prune)


def content(server):
    """All that the catalog holds, less ids and times."""
    store = server.store
    items = [*store.entities.values(), *store.edges.values(), *store.results.values()]
    return sorted(re.sub(r'"id": "[^"]*"|"updatedAt": \d+', "", json.dumps(item)) for item in items)


@pytest.fixture(scope="module")
def quiet():
    with StandIn() as server:
        assert push(server).ok
        return server


@pytest.mark.parametrize(
    "answer", [(429, {"message": "Slow down"}, {"Retry-After": "1"}), (503, "<html>Unavailable</html>")]
)
def test_every_third_request_is_turned_away(server, quiet, pauses, answer):
    count = itertools.count(1)
    server.interfere = lambda request, serve: serve() if next(count) % 3 else answer
    assert push(server).ok
    assert content(server) == content(quiet)
    assert (min(pauses) >= 1) == (answer[0] == 429)


@pytest.mark.parametrize("answer", [None, (504, "<html>Timeout</html>")], ids=["hang-up", "504"])
def test_a_write_whose_answer_is_lost_happens_once(server, quiet, pauses, answer):
    seen = set()

    def lose_the_first_answer(request, serve):
        real, key = serve(), (request.method, request.path, request.body)
        is_lost = request.method != "GET" and key not in seen
        seen.add(key)
        return answer if is_lost else real

    server.interfere = lose_the_first_answer
    assert push(server).ok
    assert content(server) == content(quiet)


@pytest.mark.slow
def test_a_push_that_dies_after_any_write_is_finished_by_the_next(quiet):
    for allowed in range(1, len(quiet.writes())):
        with StandIn() as server:
            server.interfere = lambda request, serve, n=allowed: (
                serve() if len(server.writes()) <= n else (401, {})
            )
            with pytest.raises(LineageError):
                push(server)
            server.interfere = lambda request, serve: serve()
            assert push(server, prune=True).ok
            assert content(server) == content(quiet)


def test_a_few_requests_go_at_once(server, quiet):
    running, most = set(), []

    def count(request, serve):
        running.add(threading.get_ident())
        most.append(len(running))
        time.sleep(0.02 if "/tables/name/" in request.path else 0)
        running.discard(threading.get_ident())
        return serve()

    server.interfere = count
    assert push(server, jobs=2).ok
    assert max(most) == 2 and content(server) == content(quiet)


def test_what_needs_an_entity_that_was_refused_is_reported(server):
    server.interfere = lambda request, serve: (
        (400, {"message": "No"}) if b'"orders"' in request.body else serve()
    )
    refused, dependent = push(server).failures
    assert refused.startswith("table wh.db.raw.orders:") and "400 (No)" in refused
    assert dependent.endswith("It needs the table wh.db.raw.orders, which was not created.")
    assert len(server.edges()) == 1
