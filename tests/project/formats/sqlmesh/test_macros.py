import pytest

from tests.support.sqlmesh import built, doubts, findings, lineage, rows

ITEMS = [
    ("amount * @rate AS a", {"a": "amount"}),
    ("@IF(@is_on, tax, amount) AS a", {"a": "tax"}),
    ("@IF(@region = 'us', tax AS a), id", {"id": "id"}),
    ("id, @IF(@gateway <> 'local' OR @VAR('absent') IS NOT NULL, tax AS a)", {"id": "id"}),
    ("@IF('card' IN @ways AND @VAR('absent', 3) BETWEEN 1 AND 4, tax) AS a", {"a": "tax"}),
    ("@IF(UPPER(@region) NOT LIKE 'E%', tax, id) AS a", {"a": "id"}),
    ("@EACH(@ways, w -> IF(way = w, tax, 0) AS by_@w)", {"by_card": "tax way", "by_cash": "tax way"}),
    ("@EACH([tax, id], c -> orders.@c AS @{c}_2)", {"tax_2": "tax", "id_2": "id"}),
    ("@EACH([(tax, t), (id, i)], (c, n) -> c AS n)", {"t": "tax", "i": "id"}),
    ("@EACH(@FILTER([1, 2, 3], n -> n % 2 = 1), n -> id * n AS x@n)", {"x1": "id", "x3": "id"}),
    ("@REDUCE(@EACH([id, tax], c -> c * 2), (a, b) -> a + b) AS a", {"a": "id tax"}),
    ("@SAFE_ADD(id, tax) AS a, @SAFE_SUB(id, tax) AS b", {"a": "id tax", "b": "id tax"}),
    ("@SAFE_DIV(id + 1, tax) AS a", {"a": "id tax"}),
    ("@GENERATE_SURROGATE_KEY(id, way, hash_function := 'SHA256') AS a", {"a": "id way"}),
    ("@HAVERSINE_DISTANCE(tax, amount, 1, 2, 'km') AS a", {"a": "amount tax"}),
    ("@AND(id > 1, NULL, @OR(tax > 1)) AS a", {"a": "id tax"}),
    ("@PIVOT(way, ['x', 'y z'], then_value := tax, prefix := 'p_')", {"p_x": "tax way", "p_y z": "tax way"}),
    ("@STAR(raw.orders, exclude := [amount, way, day], suffix := '_o')", {"id_o": "id", "tax_o": "tax"}),
    ("tax AS \"in @{region}\", @SQL('id + 1') AS b", {"in eu": "tax", "b": "id"}),
    ("id::TEXT, (tax)", {"id": "id", "tax": "tax"}),
]


@pytest.mark.parametrize(("items", "expected"), ITEMS)
def test_select_items(project, items, expected):
    graph = built(project, f"SELECT {items} FROM @{{layer}}.orders")
    assert (lineage(graph), doubts(graph), findings(graph)) == (expected, {}, [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("@DEF(t, tax); @DEF(f, (a, b) -> a + b); SELECT @f(@t, id) AS a FROM raw.orders", {"a": "id tax"}),
        (
            "@UNION('all', raw.orders, raw.refunds)",
            {"id": "id raw.refunds.id", "amount": "amount raw.refunds.amount"},
        ),
        ("@UNION(1 > 2, 'distinct', raw.orders, raw.refunds)", {"id": "id", "amount": "amount"}),
        ("WITH d AS (@DEDUPLICATE(raw.orders, [id], ['day DESC'])) SELECT tax FROM d", {"tax": "tax"}),
        ("SELECT * FROM (@DATE_SPINE('day', @start_ds, @end_ds)) AS d", {"date_day": ""}),
        ("SELECT wh.raw.orders.id FROM wh.raw.orders", {"id": "id"}),
    ],
)
def test_whole_queries(project, body, expected):
    graph = built(project, body)
    assert (lineage(graph), doubts(graph), findings(graph)) == (expected, {}, [])


@pytest.mark.parametrize(
    ("value", "sql"),
    [
        ("1-@EVAL(0 - 2)", "1 - -2"),
        ("@'to @{region}' || '@region'", "'to eu' || '@region'"),
        ("@start_ds < @end_date", "'1970-01-01' < CAST('2199-12-29' AS DATE)"),
        ("@RESOLVE_TEMPLATE('@{schema_name}/@{table_name}')", "'shop/m'"),
    ],
)
def test_values(project, value, sql):
    assert built(project, f"SELECT {value} AS a").datasets["shop.m"].columns[0].expression == sql


@pytest.mark.parametrize(
    ("is_on", "expected"),
    [("FALSE", []), ("TRUE", ["filter tax", "filter way", "group_by id", "join id", "join r.id", "sort id"])],
)
def test_clauses(project, is_on, expected):
    body = f"""@DEF(x, {is_on});
    @WITH(@x) unused AS (SELECT 1 AS one) SELECT o.id FROM raw.orders AS o
    LEFT OUTER @JOIN(@x) r ON r.id = o.id @WHERE(@x) LEFT(o.way, 1) = 'c'
    @GROUP_BY(@x) o.id @HAVING(@x) SUM(o.tax) > 1 @ORDER_BY(@x) o.id @LIMIT(@x) 5"""
    graph = built(project, body)
    assert (rows(graph), lineage(graph), findings(graph)) == (expected, {"id": "id"}, [])


def test_star_knows_the_columns_of_a_model_in_a_later_file(project):
    later = {"models/z.sql": "MODEL (name shop.z); SELECT id, tax AS t FROM raw.orders"}
    graph = built(project, "SELECT @STAR(shop.z, z, prefix := 'z_') FROM shop.z AS z", files=later)
    assert lineage(graph) == {"z_id": "shop.z.id", "z_t": "shop.z.t"}


def test_star_over_unknown_columns_is_inferred(project):
    graph = built(project, "SELECT @STAR(raw.other, exclude := [a]) FROM raw.other")
    assert (lineage(graph), doubts(graph)) == ({"*": "raw.other.*"}, {"*": "inferred"})


def test_lines_are_those_of_the_file(project):
    body = "@DEF(f, x ->\nx\n+ 1);\nSELECT\n@EACH([id, tax], c ->\nc AS a_@c),\n"
    body += "@f(id) AS b,\nnope\nFROM raw.orders"
    graph = built(project, body)
    assert [column.line for column in graph.datasets["shop.m"].columns] == [7, 7, 8, 9]
    assert findings(graph) == ["error unknown-column models/m.sql:9"]


def test_jinja(project):
    body = """JINJA_QUERY_BEGIN;
{# It's no SQL; yet. #}
{% set names = [] %}{% do names.append('tax') %}
SELECT
{% for way in var('ways') %}
  IF(way = '{{ way }}', amount, 0) AS {{ way }},
{% endfor %}
  {{ twice(names[0]) }} * @rate AS doubled
FROM raw.orders WHERE day >= '{{ start_ds }}';
JINJA_END;"""
    graph = built(
        project, body, files={"macros/a.sql": "-- Doubles.\n{% macro twice(c) %}{{ c }} * 2{% endmacro %}"}
    )
    assert lineage(graph) == {"card": "amount way", "cash": "amount way", "doubled": "tax"}
    assert [column.line for column in graph.datasets["shop.m"].columns] == [7, 7, 9]
    assert (rows(graph), findings(graph)) == (["filter day"], [])


@pytest.mark.parametrize("code", ["absent()", "''.__class__.__mro__", "'a' * 10000000000"])
def test_jinja_that_cannot_be_filled_keeps_its_parents(project, code):
    graph = built(project, f"JINJA_QUERY_BEGIN; SELECT {{{{ {code} }}}} FROM raw.orders; JINJA_END;")
    assert (doubts(graph), graph.datasets["shop.m"].upstream) == (
        {"*": "unknown", "rows": "unknown"},
        ("raw.orders",),
    )
    assert findings(graph) == ["warning sqlmesh-macro models/m.sql:2"]


@pytest.mark.parametrize(
    ("body", "expected", "doubted"),
    [
        ("SELECT id, @odd(tax, loud) AS a FROM raw.orders", {"id": "id", "a": "tax"}, {"a": "unknown"}),
        (
            "SELECT id, @IF(@end_hour > 3, tax, id) AS a FROM raw.orders",
            {"id": "id", "a": "id tax"},
            {"a": "unknown"},
        ),
        ("SELECT id FROM raw.orders WHERE tax > @absent", {"id": "id"}, {"rows": "unknown"}),
        (
            "SELECT id, @odd(tax) FROM raw.orders",
            {"id": "id", "*": "tax", "x": "tax"},
            {"*": "unknown", "x": "unknown"},
        ),
        (
            "WITH c AS (SELECT id, @odd() FROM raw.orders) SELECT id, y FROM c",
            {"id": "id", "y": "", "*": "", "x": ""},
            {"id": "inferred", "y": "unknown", "*": "unknown", "x": "unknown", "rows": "unknown"},
        ),
        ("@odd(raw.orders)", {"*": "", "x": ""}, {"*": "unknown", "x": "unknown", "rows": "unknown"}),
        (
            "SELECT id @odd() x y FROM raw.orders",
            {"*": "", "x": ""},
            {"*": "unknown", "x": "unknown", "rows": "unknown"},
        ),
    ],
)
def test_what_is_not_known_is_doubted_and_is_no_error(project, body, expected, doubted):
    reader = f"MODEL (name shop.r); SELECT {'x' if 'x' in expected else 'id'} FROM shop.m"
    graph = built(project, body, files={"models/r.sql": reader})
    assert (lineage(graph), doubts(graph)) == (expected, doubted)
    assert graph.datasets["shop.m"].upstream == ("raw.orders",)
    assert findings(graph) == ["warning sqlmesh-macro models/m.sql:2"]


def test_a_mistake_beside_an_unknown_macro_is_still_one(project):
    graph = built(project, "SELECT @odd(tax) AS a,\nnope FROM raw.orders")
    assert findings(graph) == ["warning sqlmesh-macro models/m.sql:2", "error unknown-column models/m.sql:3"]


def test_a_schema_that_has_no_value_is_named_after_its_variable(project):
    graph = built(project, "SELECT id FROM @{landing}.t")
    assert (lineage(graph), findings(graph)) == (
        {"id": "landing.t.id"},
        ["warning sqlmesh-macro models/m.sql:2"],
    )


def test_a_stage_is_no_variable(project):
    graph = built(project, "SELECT $1 AS a FROM @landing/orders", "dialect snowflake")
    assert graph.datasets["shop.m"].upstream == ("@landing/orders",)


@pytest.mark.parametrize(
    "definitions",
    ["@DEF(f, x -> @f(x)); @DEF(a, @f(1));", "@DEF(a, 1);" + "@DEF(a, @a + @a + @a + @a);" * 30],
)
def test_macros_without_end_are_refused(project, definitions):
    graph = built(project, f"{definitions} SELECT @a AS a FROM raw.orders")
    assert findings(graph) == ["error too-complex models/m.sql:1"]
    assert graph.datasets["shop.m"].upstream == ("raw.orders",)


@pytest.mark.parametrize(
    ("dialect", "items", "expected"),
    [
        ("postgres", "DISTINCT ON (id) id::TEXT, ARRAY[way] <@'{a}' AS b", {"id": "id", "b": "way"}),
        ("postgres", "tax * 2 AS a, a + id AS b", {"a": "tax", "b": "id tax"}),
        ("tsql", "TOP 5 CAST([id] AS TEXT), tax AS [it's @{region}]", {"id": "id", "it's eu": "tax"}),
        ("tsql", "@EACH([id, tax], c -> c AS x_@c)", {"x_id": "id", "x_tax": "tax"}),
        ("bigquery", "@SQL('tax AS in_@region'), `id` # Who's this?\n", {"in_eu": "tax", "id": "id"}),
    ],
)
def test_other_dialects(project, dialect, items, expected):
    graph = built(project, f"SELECT {items} FROM raw.orders", f"dialect {dialect}")
    assert (lineage(graph), findings(graph)) == (expected, [])


def test_a_word_that_is_given_to_an_unknown_macro_need_not_be_a_column(project):
    graph = built(project, "SELECT id FROM raw.orders WHERE @odd(tax, strictly)")
    assert (rows(graph), findings(graph)) == (["filter tax"], ["warning sqlmesh-macro models/m.sql:2"])


def test_one_unknown_macro_has_no_say_in_the_logic_of_another(project):
    graphs = [
        built(project, f"SELECT {first} AS a, @odd(tax) AS b FROM raw.orders") for first in ("id", "@odd(id)")
    ]
    assert len({graph.datasets["shop.m"].column("b").fingerprint for graph in graphs}) == 1


@pytest.mark.parametrize("call", ["@UNION('all')", "@STAR()", "@EACH([1])", "@IF(TRUE)", "@SAFE_DIV(id)"])
def test_a_built_in_macro_with_too_few_arguments(project, call):
    assert findings(built(project, f"SELECT {call} AS a FROM raw.orders")) == [
        "warning sqlmesh-macro models/m.sql:2"
    ]
