SQL that sqlglot misreads: a JSON arrow as a lambda, a column as a date part, a name as a column.

--- JSON arrow in an argument (postgres, mysql, sqlite, duckdb)
SELECT COALESCE(doc -> 'a' ->> 'b', 'z') AS v, mine(1, doc -> 0) AS w, mine((doc) -> id) AS k FROM n
WHERE mine(xs -> 'a') > 0
--> result: v = n.doc; w = n.doc; k = n.doc n.id | n.xs
--- JSON arrow in a table function (postgres)
SELECT e.value, r.f FROM n, jsonb_array_elements(doc -> 'items') AS e, jsonb_to_recordset(xs -> 'x') AS r (f INT)
--> result: value = n.doc; f = n.xs | n.doc n.xs
--- JSON arrows beside and inside lambdas (duckdb)
SELECT list_transform(doc -> 'items', id -> json_type(id -> 'a')) AS v, xs.apply(id -> 1 + id) AS w,
    list_reduce(ys, (id, doc) -> id + doc) AS r, list_transform(xs, id -> 'a' || id) AS s
FROM n
--> result: v = n.doc; w = n.xs; r = n.ys; s = n.xs |
--- JSON arrow beside a lambda in a dialect with both (starrocks, generic)
SELECT mine(doc -> 'a') AS v, array_map(id -> id + 1, xs) AS w FROM n
--> result: v = n.doc; w = n.xs |
--- origin of a bin (postgres)
SELECT date_bin('1 day', a, b) AS v, date_bin('1 day', a, t.c) AS w FROM t
--> result: v = t.a t.b; w = t.a t.c |
--- origin of a bucket (duckdb)
SELECT time_bucket(INTERVAL 1 DAY, a, b) AS v FROM t
--> result: v = t.a t.b |
--- a date part from a column (postgres)
SELECT date_part(a, b) AS v, EXTRACT(century FROM b) AS w FROM t
--> result: v = t.a t.b; w = t.b |
--- a collation is no column (spark, new)
SELECT CAST(a AS STRING COLLATE UTF8_LCASE) AS v FROM t
--> result: v = t.a |
--- a normal form is no column (bigquery)
SELECT NORMALIZE_AND_CASEFOLD(a, NFKC) AS v FROM t
--> result: v = t.a |
--- a returned type and an element's name are no columns (oracle)
SELECT JSON_OBJECT('k' VALUE a RETURNING CLOB) AS v, XMLAGG(XMLELEMENT(e, b, ',').EXTRACT('//text()')).getclobval() AS w FROM t
--> result: v = t.a; w = t.b |
--- statistics are no update (tsql)
UPDATE STATISTICS t; SELECT a FROM t
--> result: a = t.a |
--- a qualified file format (snowflake)
COPY INTO dst FROM (SELECT $1, $2 FROM @in/day) FILE_FORMAT = db.public.csv
--> dst: x = @in/day.$1; y = @in/day.$2 |
--- a type in a schema is no column (postgres, tsql, oracle)
SELECT CAST(a AS sales.mood) AS v FROM t WHERE b = CAST('x' AS sales.mood)
--> result: v = t.a | t.b
--- a column called interval (postgres, duckdb, snowflake, tsql, sqlite)
SELECT interval + 1 AS v, interval - b AS w, interval * 2 AS x FROM plans WHERE interval NOT IN (1, 2)
--> result: v = plans.interval; w = plans.b plans.interval; x = plans.interval | plans.interval
--- intervals beside a column called interval (postgres, duckdb)
SELECT a::interval * 2 AS v, b + INTERVAL '1 day' * interval AS w FROM plans
--> result: v = plans.a; w = plans.b plans.interval |
--- an interval with a sign (spark, mysql, bigquery)
SELECT a + INTERVAL -b DAY AS v FROM t
--> result: v = t.a t.b |
--- columns named like sqlglot's keywords (duckdb, postgres)
SELECT force, b + install AS v, max(rollback) AS w FROM m WHERE range < 1 GROUP BY force, b, install, lock
--> result: force = m.force; v = m.b m.install; w = m.rollback | m.b m.force m.install m.lock m.range
--- a column named like a function with no brackets (duckdb, sqlite)
CREATE TABLE w ("localtime" TEXT, "current_user" TEXT);
SELECT localtime, upper(current_user) AS v, current_date AS d FROM (SELECT localtime, current_user FROM w) AS s
--> result: localtime = w.localtime; v = w.current_user; d = |
--- a qualified column named like a function with no brackets (postgres, duckdb, mysql, spark)
SELECT w.current_user AS u, w.localtime AS v FROM w WHERE w.current_date > current_date
--> result: u = w.current_user; v = w.localtime | w.current_date
--- columns named true and false (sqlite)
CREATE TABLE w ("true" INT, "false" INT, n INT);
SELECT true, n + true AS v FROM (SELECT true, n FROM w WHERE false > 1) AS s
--> result: true = w.true; v = w.n w.true | w.false
--- true beside a column of that name (duckdb, postgres)
CREATE TABLE w ("true" INT, n INT);
SELECT true AS v FROM w
--> result: v = |
--- the date beside a column of that name (sqlite)
CREATE TABLE w ("current_date" TEXT, "current_time" TEXT, "current_timestamp" TEXT);
SELECT current_date AS d, current_time || current_timestamp AS v, w.current_date AS c FROM w
--> result: d = ; v = ; c = w.current_date |
--- columns named like the keywords of other databases (sqlite)
CREATE TABLE w (any ANY, fetch INT, lateral INT, tablesample INT) STRICT;
SELECT sum(fetch) AS v, any + 1 AS x, lateral FROM w WHERE tablesample > 1 GROUP BY any, lateral
--> result: v = w.fetch; x = w.any; lateral = w.lateral | w.any w.lateral w.tablesample
--- the frequency of a percentile (spark, databricks)
SELECT percentile(a, 0.5, b) AS v, percentile(a, array(0.1, 0.9)) AS w FROM t GROUP BY c
--> result: v = t.a t.b; w = t.a | t.c
--- the frequency of a percentile over a window (spark)
SELECT percentile(a, 0.5, b) OVER (PARTITION BY c) AS v FROM t
--> result: v = t.a t.b t.c |
--- the order in which a sequence is drawn (tsql)
SELECT NEXT VALUE FOR dbo.ids OVER (ORDER BY a) AS v, NEXT VALUE FOR ids AS w FROM t
--> result: v = t.a; w = |
--- a function named like one that sqlglot knows (postgres)
CREATE FUNCTION safe_divide(p INT, q INT) RETURNS INT AS $$ SELECT max(d) FROM u $$ LANGUAGE sql;
CREATE FUNCTION other.lower(p INT) RETURNS INT AS $$ SELECT max(e) FROM u $$ LANGUAGE sql;
SELECT safe_divide(a, b) AS v, lower(c) AS w FROM t
--> result: v = t.a t.b u.d; w = t.c |
--- a macro named like a built-in (duckdb)
CREATE MACRO levenshtein(p, q) AS (SELECT max(d) FROM u);
SELECT levenshtein(a, b) AS v FROM t
--> result: v = t.a t.b u.d |
--- the recurring table of a keyed CTE (duckdb, new)
WITH RECURSIVE r (k, v) USING KEY (k) AS (
    SELECT a, b FROM t UNION SELECT r.k, s.v + u.d FROM r JOIN recurring.r AS s ON r.k = s.k, u
)
SELECT v FROM r
--> result: v = t.b u.d | t.a t.b u.d
