import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from lineagekit.project.loading import load
from lineagekit.runtime.check.checker import check_project
from tests.support.visitor import Visitor

SAMPLE = Path(__file__).parents[3] / "samples" / "shop"


@pytest.fixture(scope="session")
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 860}) as shared:
        yield shared


@pytest.fixture
def visitor(context, service, monkeypatch):
    """Not yet signed in. Fails on any error in the console but a refusal, and on a token in any address."""
    monkeypatch.setenv("LINEAGEKIT_TOKEN", service.token)
    with context.new_page() as page:
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda said: "status of 4" in said.text or problems.append(said.text))
        page.on("request", lambda request: "lk_" in request.url and problems.append(request.url))
        yield Visitor(page, service.url)
    context.clear_cookies()
    assert problems == []


@pytest.fixture
def user(visitor, service):
    """Signed in with every scope."""
    visitor.become(service.token)
    return visitor


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The sample's `document`, and `run(data, hours_ago)` on its `good`, `faulty` or `partial` data."""
    partial = shutil.copytree(SAMPLE / "data", tmp_path_factory.mktemp("shop") / "data")
    (partial / "orders.csv").unlink()
    build = load([str(SAMPLE)])
    folders = {"good": None, "faulty": SAMPLE / "data-faulty", "partial": partial}
    runs = {name: check_project(build, data=folder, run=True, samples=0) for name, folder in folders.items()}

    def run(data, hours_ago=0.0):
        started = datetime.now(UTC) - timedelta(hours=hours_ago)
        return runs[data].model_copy(update={"started_at": started, "extent": "project"})

    return SimpleNamespace(document=build.graph.to_document(), run=run)
