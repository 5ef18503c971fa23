import pytest

from tests.support.engines import ENGINES, start_engine


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    running = start_engine(request.param, request)
    yield running
    running.close()
