import pytest

from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from tests.support.openmetadata.quality import files, push_twice
from tests.support.openmetadata.server import TOKEN, StandIn
from tests.support.openmetadata.shop import add_shop_tables
from tests.support.tiers import need_module


@pytest.fixture
def version():
    return "2.0.7"


@pytest.fixture(params=["alone", pytest.param("judged-by-sdk", marks=pytest.mark.sdk)])
def server(request, version, monkeypatch):
    """An empty catalog. Each test runs once more with the SDK's models judging every body."""
    judged = request.param == "judged-by-sdk"
    if judged:
        need_module("metadata")
    monkeypatch.setenv("LINEAGEKIT_TOKEN", TOKEN)
    with StandIn(version, judged) as running:
        yield running


@pytest.fixture
def shop(server):
    """A catalog that has the tables of the shop."""
    add_shop_tables(server)
    return server


@pytest.fixture
def catalog(server):
    return OpenMetadataCatalog(server.url)


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that the client makes, which then take no time."""
    made = []
    monkeypatch.setattr("lineagekit.export.catalogs.http.sleep", made.append)
    return made


@pytest.fixture
def push_contract(server, catalog, project):
    """Pushes the project of `quality.files`, and sees that a second push writes nothing."""

    def push(*checks, name="shop", prune=False, skip=(), **terms):
        root = project(files(*checks, name=name, **terms), name)
        return push_twice(server, catalog, root, prune=prune, skip=skip)

    return push
