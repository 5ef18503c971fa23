"""A zone that is an offset, such as +05:30, keeps its days."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from lineagekit.casting import CastOptions, field
from lineagekit.quality import ContractViolationError, enforce_contract, expect, load_contract
from tests.support.cast_cases import utc
from tests.support.tiers import need_module

OFFSETS = {"+05:30": 330, "-03:30": -210, "+05:45": 345, "+09:00": 540, "-13:00": -780}
DAY = date(2024, 1, 2)


@pytest.fixture(params=OFFSETS)
def offset(request):
    return request.param


@pytest.fixture
def pa():
    need_module("pandas")
    import pyarrow

    return pyarrow


def ends_of_the_day(offset):
    zone = timezone(timedelta(minutes=OFFSETS[offset]))
    return [datetime(2024, 1, 2, 0, 0, tzinfo=zone), datetime(2024, 1, 2, 23, 59, tzinfo=zone)]


def in_each_form(pa, table):
    import pandas as pd

    objects = pd.DataFrame(
        {name: pd.Series(values, dtype=object) for name, values in table.to_pydict().items()}
    )
    return [table, table.to_reader(1), table.to_pandas(types_mapper=pd.ArrowDtype), objects]


def as_table(pa, data):
    return data.read_all() if hasattr(data, "read_all") else pa.table(data)


def test_a_source_keeps_its_day_at_any_depth(pa, offset):
    moments = ends_of_the_day(offset)
    table = pa.table({"at": moments, "all": [moments, None], "stop": [{"at": moments[0]}, None]})
    options = CastOptions(target={"at": "date", "all": "list<date>", "stop": "struct<at: date>"})
    expected = {"at": [DAY, DAY], "all": [[DAY, DAY], None], "stop": [{"at": DAY}, None]}
    for data in in_each_form(pa, table):
        assert as_table(pa, options.cast(data)).to_pydict() == expected


def test_maps_and_dictionaries_keep_their_day(pa, offset):
    moments, stamp = ends_of_the_day(offset), pa.timestamp("s", offset)
    table = pa.table(
        {
            "map": pa.array([[("k", moment)] for moment in moments], pa.map_(pa.string(), stamp)),
            "coded": pa.array(moments, stamp).dictionary_encode(),
        }
    )
    found = CastOptions(target={"map": "map<string, date>", "coded": "date"}).cast(table)
    assert found.to_pydict() == {"map": [[("k", DAY)]] * 2, "coded": [DAY] * 2}


def test_python_datetimes_keep_the_day_of_their_named_zone(pa):
    import pandas as pd

    series = pd.Series([datetime(2024, 1, 2, 1, tzinfo=ZoneInfo("Asia/Kolkata")), None], dtype=object)
    assert CastOptions(target="date").cast(series).tolist() == [DAY, None]


def test_only_the_zones_own_midnight_is_exactly_a_date(pa, offset):
    table = pa.table({"at": ends_of_the_day(offset)})
    result = CastOptions(target={"at": "date"}, safe=True).cast_with_report(table, quarantine=True)
    assert (result.data["at"].to_pylist(), result.quarantined) == ([DAY], table.slice(1))


def test_a_target_reads_wall_time_and_converts_an_offset(engine, offset):
    dtype, (midnight, _) = f'timestamp(us, "{offset}")', ends_of_the_day(offset)
    options = CastOptions(target={"text": dtype, "naive": dtype, "day": dtype}, safe=True)
    columns = {
        "text": ["2024-01-02 00:00", "2024-01-02T00:00Z"],
        "naive": [datetime(2024, 1, 2), None],
        "day": [DAY, None],
    }
    expected = {"text": [midnight, utc(2024, 1, 2)], "naive": [midnight, None], "day": [midnight, None]}
    assert engine.cast(options, columns) == expected


def test_the_result_has_the_targets_zone(pa, offset):
    stamp = pa.timestamp("ms", offset)
    options = CastOptions(target={"at": stamp, "all": pa.list_(stamp)})
    for data in in_each_form(pa, pa.table({"at": ["2024-01-02"], "all": [["2024-01-02"]]})):
        [row] = as_table(pa, options.cast(data)).to_pylist()
        assert [row["at"].isoformat(), row["all"][0].isoformat()] == [f"2024-01-02T00:00:00{offset}"] * 2


def test_days_are_resampled_in_the_targets_zone(engine, offset):
    at = field("at", f'timestamp(us, "{offset}")', metadata={"time_sampling": "P1D"})
    found = engine.cast(
        CastOptions(target=at, time_sample_by=at), {"at": ["2024-01-02 00:01", "2024-01-02 23:59"]}
    )
    assert found == {"at": ends_of_the_day(offset)[:1]}


def test_days_are_resampled_in_the_sources_zone(pa, offset):
    options = CastOptions(time_sample_by=field("at", metadata={"time_sampling": "P1D"}))
    table = pa.table({"at": ends_of_the_day(offset)})
    for data in [*in_each_form(pa, table), table.to_pandas()]:
        found = as_table(pa, options.cast(data))["at"].to_pylist()
        assert [moment.isoformat() for moment in found] == [f"2024-01-02T00:00:00{offset}"]


def test_checks_read_the_instants(pa, offset):
    first, last = ends_of_the_day(offset)
    frame = pa.table({"at": [first, last]}).to_pandas()
    [result] = expect(frame).range("at", min=first, max=last - timedelta(minutes=1)).evaluate().results
    assert result.fails_count == 1


def test_a_contracts_zone_may_be_an_offset(engine, offset):
    at = f"{{name: at, type: timestamp, timezone: {offset}, min: '2024-01-02', max: '2024-01-02 23:59'}}"
    contract = load_contract(f"name: t\nschema: [{at}]")
    raw = engine.load(pl.DataFrame({"at": ["2024-01-02 00:00", "2024-01-02 23:59"]}))
    conformed = contract.conform(raw)
    assert engine.columns(conformed) == {"at": ends_of_the_day(offset)}
    for data in (raw, conformed):
        enforce_contract(contract, data)
    with pytest.raises(ContractViolationError):
        enforce_contract(contract, engine.load(pl.DataFrame({"at": ["2024-01-03 00:00"]})))
