import secrets

import pytest

from tests.support.servers.service import serving
from tests.support.tiers import need_module


@pytest.fixture(autouse=True, scope="session")
def _the_serve_extra():
    need_module("fastapi")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def address(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "service.db")
    url, name = request.getfixturevalue("postgres_url"), f"service_{secrets.token_hex(4)}"
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


@pytest.fixture
def service(address):
    with serving(address) as client:
        yield client


@pytest.fixture
def on_sqlite(tmp_path, monkeypatch):
    """For what does not depend on the database. Commands find its token in the environment."""
    with serving(tmp_path / "service.db") as client:
        monkeypatch.setenv("LINEAGEKIT_TOKEN", client.token)
        yield client
