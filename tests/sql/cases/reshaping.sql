--- pivot (snowflake, oracle)
SELECT * FROM t PIVOT (SUM(c) FOR b IN ('p', 'q' AS named))
--> result: a = t.a; 'p' = t.b t.c; named = t.b t.c | t.a
--- pivot read by quoted name (snowflake)
SELECT p."'p'" AS v FROM t PIVOT (SUM(c) FOR b IN ('p')) AS p
--> result: v = t.b t.c | t.a
--- pivot with a list of names (snowflake)
SELECT * FROM t PIVOT (SUM(c) FOR b IN (1, 2)) AS p (k, one, two)
--> result: k = t.a; one = t.b t.c; two = t.b t.c | t.a
--- pivot of any value (snowflake)
SELECT * FROM t PIVOT (SUM(c) FOR b IN (ANY ORDER BY b))
--> result: a = t.a; *? = t.b t.c | t.a
--! unknown-schema
--- pivot of two aggregates (spark, duckdb, oracle)
SELECT * FROM t PIVOT (SUM(c) AS s, COUNT(*) AS k FOR b IN (1 AS one))
--> result: a = t.a; one_s = t.b t.c; one_k = t.b | t.a
--- pivot as a statement (duckdb)
CREATE TABLE w AS PIVOT t ON b IN ('p', 'q') USING SUM(c) GROUP BY a
--> w: a = t.a; p = t.b t.c; q = t.b t.c | t.a
--- pivot that lists no values (duckdb)
SELECT p FROM (PIVOT t ON b USING SUM(c))
--> result: p = t.b t.c | t.a
--- pivot then a join (tsql)
SELECT p.[1] AS one, u.d FROM t PIVOT (MAX(c) FOR b IN ([1])) p JOIN u ON u.a = p.a
--> result: one = t.b t.c; d = u.d | t.a u.a
--- unpivot (snowflake, oracle, spark, duckdb)
SELECT * FROM t UNPIVOT (v FOR k IN (b, c))
--> result: a = t.a; k = ; v = t.b t.c | t.b t.c
--- unpivot puts the value first (tsql, bigquery)
SELECT * FROM t UNPIVOT (v FOR k IN (b, c)) AS p
--> result: a = t.a; v = t.b t.c; k = | t.b t.c
--- unpivot that keeps nulls (snowflake, oracle)
SELECT v FROM t UNPIVOT INCLUDE NULLS (v FOR k IN (b, c))
--> result: v = t.b t.c
--- unpivot of pairs (oracle, spark, bigquery)
SELECT v, w FROM n UNPIVOT ((v, w) FOR k IN ((id, xs) AS 'p', (ys, doc) AS 'q'))
--> result: v = n.id n.ys; w = n.xs n.doc | n.id n.xs n.ys n.doc
--- unpivot as a statement (duckdb)
UNPIVOT t ON COLUMNS(* EXCLUDE (a)) INTO NAME k VALUE v
--> result: a = t.a; k = ; v = t.b t.c | t.b t.c
--- match recognize (snowflake, oracle, trino)
SELECT * FROM n MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY xs MEASURES LAST(up.doc) AS peak, MATCH_NUMBER() AS k
  ONE ROW PER MATCH PATTERN (down+ up+) DEFINE down AS ys < PREV(ys), up AS up.ys > PREV(up.ys)) m
--> result: id = n.id; peak = n.doc; k = | n.id n.xs n.ys
--- connect by (oracle, snowflake)
SELECT LEVEL AS depth, SYS_CONNECT_BY_PATH(doc, '/') AS p, CONNECT_BY_ROOT id AS top FROM n
START WITH ys IS NULL CONNECT BY PRIOR id = xs
--> result: depth = ; p = n.doc; top = n.id | n.ys n.id n.xs
--- unnest with ordinality (postgres, trino, duckdb)
SELECT v, i FROM n CROSS JOIN UNNEST(xs) WITH ORDINALITY AS z (v, i)
--> result: v = n.xs; i = n.xs | n.xs
--- unnest named by its alias (postgres, bigquery)
SELECT id, v FROM n, UNNEST(xs) AS v
--> result: id = n.id; v = n.xs | n.xs
--- unnest in the select list (postgres, duckdb)
SELECT id FROM (SELECT id, UNNEST(xs) + 1 AS v FROM n) AS s
--> result: id = n.id | n.xs
--- unnest of a map (trino)
SELECT k, v FROM n CROSS JOIN UNNEST(xs) AS z (k, v)
--> result: k = n.xs; v = n.xs | n.xs
--- unnest with offset (bigquery)
SELECT v.f, o FROM n LEFT JOIN UNNEST(n.xs) AS v WITH OFFSET AS o
--> result: f = n.xs; o = n.xs | n.xs
--- unnest in a scalar subquery (bigquery)
SELECT (SELECT p.value FROM UNNEST(xs) AS p WHERE p.key = n.id) AS v, 1 IN UNNEST(ys) AS has FROM n
--> result: v = n.xs; has = n.ys | n.xs n.id
--- unnest of built structs (bigquery)
SELECT k, z.v FROM t, UNNEST([STRUCT('b' AS k, b AS v), STRUCT('c', c)]) AS z
--> result: k = ; v = t.b t.c | t.b t.c
--- a path in a subquery (bigquery)
SELECT ARRAY(SELECT AS STRUCT l.f, n.id FROM n.xs AS l)[OFFSET(0)].id AS v FROM n
--> result: v = n.id | n.xs
--- lateral views (hive, spark)
SELECT p, v, k, w, j FROM n LATERAL VIEW OUTER POSEXPLODE(xs) e AS p, v LATERAL VIEW EXPLODE(ys) m AS k, w
LATERAL VIEW JSON_TUPLE(doc, 'j') z AS j
--> result: p = n.xs; v = n.xs; k = n.ys; w = n.ys; j = n.doc | n.xs n.ys
--- stack (spark)
SELECT STACK(2, 'b', b, 'c', c) AS (k, v) FROM t
--> result: k = ; v = t.b t.c
--- inline of built structs (spark)
SELECT z.v FROM t LATERAL VIEW INLINE(ARRAY(STRUCT(a, b), STRUCT(a, c))) z AS k, v
--> result: v = t.b t.c | t.a t.b t.c
--- flatten as a table (snowflake)
SELECT f.key, f.value:p AS p, s.value AS part FROM n, TABLE(FLATTEN(xs)) f, LATERAL SPLIT_TO_TABLE(doc, ',') s
--> result: key = n.xs; p = n.xs; part = n.doc | n.xs n.doc
--- a generator (snowflake)
SELECT SEQ4() AS i FROM TABLE(GENERATOR(ROWCOUNT => 5))
--> result: i =
--- set functions (postgres)
SELECT g, e ->> 'k' AS k, r.f, w FROM n, generate_series(1, id) g, jsonb_array_elements(xs) e,
  jsonb_to_recordset(ys) AS r (f INT), LATERAL regexp_split_to_table(doc, ',') w
--> result: g = n.id; k = n.xs; f = n.ys; w = n.doc | n.id n.xs n.ys n.doc
--- rows from (postgres)
SELECT z.q FROM n, ROWS FROM (unnest(xs), unnest(ys)) AS z (p, q)
--> result: q = n.ys | n.xs n.ys
--- apply (tsql)
SELECT s.value, j.f, x.c.value('@k', 'INT') AS k FROM n CROSS APPLY STRING_SPLIT(xs, ',') s
OUTER APPLY OPENJSON(ys) WITH (f INT '$.f') j CROSS APPLY n.doc.nodes('/a') x (c)
--> result: value = n.xs; f = n.ys; k = n.doc | n.xs n.ys n.doc
--- json table (oracle, mysql)
SELECT j.* FROM n, JSON_TABLE(n.doc, '$[*]' COLUMNS (f INT PATH '$.f')) j
--> result: f = n.doc | n.doc
--- xml table and a collection (oracle)
SELECT j.f, c.column_value AS v FROM n, XMLTABLE('/a' PASSING n.doc COLUMNS f INT PATH 'f') j, TABLE(n.xs) c
--> result: f = n.doc; v = n.xs | n.doc n.xs
--- super (redshift)
SELECT l.f, i FROM n AS o, o.xs AS l AT i
--> result: f = n.xs; i = n.xs | n.xs
--- super without an index (redshift)
SELECT l.f FROM n AS o, o.xs AS l
--> result: f = n.xs | n.xs
--- array join (clickhouse)
SELECT xs, v, arrayJoin(doc) AS w FROM n LEFT ARRAY JOIN xs, arrayMap(e -> e + id, ys) AS v
--> result: xs = n.xs; v = n.ys n.id; w = n.doc | n.xs n.ys n.id n.doc
--- a script (hive)
SELECT TRANSFORM(a, b) USING 'run.py' AS (k) FROM t
--> result: k? = t.a t.b |? t.a t.b
--! unresolved-column
--- values in a lateral (postgres)
SELECT z.* FROM t, LATERAL (VALUES (1, b), (2, c)) AS z (k, v)
--> result: k = ; v = t.b t.c
--- pivot of numbers (bigquery)
SELECT _1 FROM t PIVOT (SUM(c) FOR b IN (1, 2))
--> result: _1 = t.b t.c | t.a
--- a star over unnested values holds them by the alias (bigquery)
WITH s AS (SELECT * FROM t, UNNEST([b, c]) AS item WITH OFFSET AS o) SELECT item, o, a FROM s
--> result: item = t.b t.c; o = t.b t.c; a = t.a | t.b t.c
--- a star over a calendar (bigquery)
WITH days AS (SELECT * FROM UNNEST(GENERATE_DATE_ARRAY('2024-01-01', (SELECT MAX(d) FROM u))) AS day)
SELECT day FROM days
--> result: day = u.d | u.d
--- a star over a path holds its items (bigquery)
WITH s AS (SELECT [STRUCT(a AS m)] AS pairs, [b] AS bs FROM t) SELECT * EXCEPT (pairs, bs) FROM s, s.pairs, s.bs AS one
--> result: m = t.a; one = t.b | t.a t.b
--- a star over a SUPER array holds its items (redshift)
SELECT * FROM (SELECT xs FROM n) AS s, s.xs AS item AT place
--> result: xs = n.xs; item = n.xs; place = n.xs | n.xs
--- a star over a set function (postgres)
SELECT id, (jsonb_each(doc)).* FROM n
--> result: id = n.id; key = n.doc; value = n.doc | n.doc
--- a star with a pattern in an object (snowflake, new)
SELECT {* ILIKE 'b%'} AS o FROM t
--> result: o = t.b
--- exploding a map that the query builds (spark)
SELECT * FROM (SELECT EXPLODE(MAP(a, b)) FROM t) LATERAL VIEW EXPLODE(FROM_JSON(key, 'array<int>')) e
--> result: key = t.a t.b; value = t.a t.b; col = t.a t.b | t.a t.b
--- exploding a map from JSON (spark, new)
SELECT EXPLODE(FROM_JSON(doc, 'map<string, int>')) FROM n
--> result: key = n.doc; value = n.doc | n.doc
--- an array's type names the members (bigquery)
SELECT v, z.w FROM t, UNNEST(ARRAY<STRUCT<k STRING, v INT64>>[('a', a), ('b', b)]),
    UNNEST([STRUCT<j STRING, w INT64>('c', c), ('d', 1)]) AS z
--> result: v = t.a t.b; w = t.c | t.a t.b t.c
--- inline_outer gives each member a column (spark)
SELECT a, INLINE_OUTER(ARRAY(NAMED_STRUCT('m', b, 'k', c))) FROM t
--> result: a = t.a; m = t.b; k = t.c | t.b t.c
--- a path with an offset (bigquery)
SELECT x, i, y, k FROM n, n.xs AS x WITH OFFSET AS i LEFT JOIN n.doc.ys y WITH OFFSET k
--> result: x = n.xs; i = n.xs; y = n.doc; k = n.doc | n.xs n.doc
--- a record set in the select list makes rows (postgres)
SELECT id, jsonb_populate_recordset(NULL::log, doc) AS r FROM n
--> result: id = n.id; r = n.doc | n.doc
