"""Real `lineagekit serve` processes."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import httpx
import pytest

from lineagekit.model.document import json_pieces
from tests.support.generated.large_projects import chain
from tests.support.servers.service import FINANCE, SHOP, Client, Instance, run_of

pytestmark = pytest.mark.slow


def test_with_no_settings_it_serves_a_file_on_loopback_and_prints_one_token(tmp_path):
    with Instance(cwd=tmp_path) as first, Client(first.ready().url) as browser:
        assert first.url.startswith("http://127.0.0.1:")
        assert browser.post("/sign-in", data={"token": first.token}).status_code == 303
        assert browser.get("/projects", params={"token": first.token}).status_code == 200
    assert first.output.count(first.token) == 1 and (tmp_path / "lineagekit.db").exists()
    with Instance(cwd=tmp_path) as second, Client(second.ready().url, first.token) as client:
        assert (second.token, client.json("/projects")["total"]) == (None, 0)


def test_instances_start_together_and_serve_as_one(address):
    with Instance("--database", address) as one, Instance("--database", address) as two:
        (token,) = filter(None, [one.ready().token, two.ready().token])
        with Client(one.url, token) as first, Client(two.url, token) as second:
            first.push("shop", SHOP)
            assert second.json("/lineage/downstream", name="raw.orders.amount")["total"] == 1
            second.push("finance", FINANCE)
            assert first.json("/lineage/downstream", name="raw.orders.amount")["total"] == 2

            run = run_of("shop", ["PASS"])

            def send(number):
                client = (first, second)[number % 2]
                pushed = client.push("busy", f"CREATE TABLE t AS SELECT {number // 2} AS x")
                return pushed.raise_for_status().json(), client.record(run).raise_for_status().json()

            with ThreadPoolExecutor(8) as pool:
                pushes, runs = zip(*pool.map(send, range(24)), strict=True)
            assert sorted(pushed["version"] for pushed in pushes if pushed["created"]) == list(range(1, 13))
            assert sum(receipt["created"] for receipt in runs) == 1
            assert first.json("/lineage/export") == second.json("/lineage/export")


def upload_until_killed(instance, token, numbers, sent, acknowledged):
    enough, wanted = threading.Event(), len(acknowledged) + 10
    template = "".join(json_pieces(chain(30)))

    def upload():
        with Client(instance.url, token) as client:
            for number in numbers:
                body = template.replace('"warehouse"', f'"upload {number}"').encode()
                sent[sha256(body).hexdigest()] = body
                try:
                    answer = client.post(f"/projects/p{number % 3}/versions", content=body)
                except httpx.TransportError:
                    return
                stored = answer.raise_for_status().json()
                acknowledged[stored["project"], stored["version"]] = body
                if len(acknowledged) >= wanted:
                    enough.set()

    with ThreadPoolExecutor(6) as pool:
        uploads = [pool.submit(upload) for _ in range(6)]
        reached = enough.wait(120)
        instance.process.kill()
    assert [each.result() for each in uploads] and reached


def test_sigkill_during_uploads_loses_none_and_halves_none(address):
    token, numbers, sent, acknowledged = None, itertools.count(), {}, {}
    for _ in range(2):
        with Instance("--database", address) as instance:
            token = instance.ready().token or token
            upload_until_killed(instance, token, numbers, sent, acknowledged)
    assert len(sent) > len(acknowledged) >= 20

    with Instance("--database", address) as instance, Client(instance.ready().url, token) as client:
        stored = {}
        for project in ("p0", "p1", "p2"):
            versions = client.json(f"/projects/{project}/versions", limit=1000)["items"]
            assert [each["version"] for each in versions] == list(range(len(versions), 0, -1))
            assert versions[0]["current"]
            for each in versions:
                body = client.get(f"/projects/{project}/versions/{each['version']}").content
                assert body == sent[each["digest"]]
                stored[project, each["version"]] = body
        assert acknowledged.items() <= stored.items()
        assert client.json("/lineage/upstream", name="step29")["total"] > 0


@pytest.mark.postgres
@pytest.mark.parametrize("address", ["postgres"], indirect=True)
def test_it_outlives_its_connections_to_postgres(service, postgres_url):
    import psycopg

    name = service.address.rpartition("/")[2]
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        assert [service.get(path).status_code for path in ("/health", "/projects")] == [503, 503]
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert [service.get(path).status_code for path in ("/health", "/projects")] == [200, 200]
