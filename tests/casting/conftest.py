import pytest

from tests.support.cast_engines import ENGINES, Engine


@pytest.fixture(params=ENGINES)
def engine(request):
    if request.param != "spark":
        yield Engine(request.param)
        return
    session = request.getfixturevalue("spark")
    zone = session.conf.get("spark.sql.session.timeZone")
    session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    yield Engine("spark", session)
    session.conf.set("spark.sql.session.timeZone", zone)
