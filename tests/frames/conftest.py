import pytest


@pytest.fixture
def text_only(monkeypatch):
    """As on a Polars whose private plan is not known."""
    monkeypatch.setattr("lineagekit.frames.plan.native.plans.knows_this_polars", lambda: False)


@pytest.fixture(params=["typed", "text"])
def either_view(request):
    if request.param == "text":
        request.getfixturevalue("text_only")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
