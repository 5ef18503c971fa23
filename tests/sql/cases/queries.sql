--- intersect binds tighter (postgres)
SELECT a FROM t EXCEPT SELECT d FROM u INTERSECT SELECT x FROM dst
--> result: a = t.a | t.a u.d dst.x
--- union all then intersect (postgres)
SELECT a FROM t UNION ALL SELECT d FROM u INTERSECT SELECT x FROM dst
--> result: a = t.a u.d dst.x | u.d dst.x
--- corresponding (bigquery)
SELECT a, b FROM t INNER UNION ALL BY NAME SELECT d, a FROM u
--> result: a = t.a u.a
--- order by number after a union (postgres, tsql, oracle, mysql)
SELECT a, b FROM t UNION ALL SELECT d, e FROM u ORDER BY 2
--> result: a = t.a u.d; b = t.b u.e | t.b u.e
--- using three times (postgres, snowflake)
SELECT * FROM t JOIN u USING (a) FULL JOIN (SELECT x AS a FROM dst) AS d USING (a)
--> result: a = t.a dst.x; b = t.b; c = t.c; d = u.d; e = u.e | t.a u.a dst.x
--- using keeps the key in place (duckdb)
SELECT * FROM (SELECT b, a FROM t) JOIN u USING (a)
--> result: b = t.b; a = t.a; d = u.d; e = u.e | t.a u.a
--- a join under an alias (postgres)
SELECT j.a, j.d FROM (t RIGHT JOIN u USING (a)) AS j
--> result: a = u.a; d = u.d | t.a u.a
--- nested joins (postgres, tsql)
SELECT y FROM t JOIN u JOIN dst ON d = x ON b = e
--> result: y = dst.y | u.d dst.x t.b u.e
--- semi join (spark, duckdb)
SELECT * FROM t SEMI JOIN u USING (a)
--> result: a = t.a; b = t.b; c = t.c | t.a u.a
--- an implicit lateral (duckdb)
SELECT v FROM t, (SELECT b + 1 AS v)
--> result: v = t.b
--- order by an output that two tables have (postgres, mysql)
SELECT u.a FROM t, u ORDER BY a
--> result: a = u.a | u.a
--- order by an expression (postgres, duckdb, tsql)
SELECT b AS a FROM t ORDER BY a + 1
--> result: a = t.b | t.a
--- order by an expression of an alias (bigquery, trino, spark)
SELECT b AS a FROM t ORDER BY a + 1
--> result: a = t.b | t.b
--- having (mysql, duckdb, snowflake, bigquery)
SELECT SUM(b + c) AS b FROM t GROUP BY a HAVING b > 1
--> result: b = t.b t.c | t.a t.b t.c
--- an aggregate in having reads the column (mysql, duckdb, snowflake, postgres)
SELECT SUM(c) AS b FROM t GROUP BY a HAVING SUM(b) > 1
--> result: b = t.c | t.a t.b
--- group by prefers the alias (bigquery)
SELECT b AS a FROM t GROUP BY a
--> result: a = t.b | t.b
--- grouping sets (postgres, spark, snowflake, trino)
SELECT GROUPING(a) AS g FROM t GROUP BY GROUPING SETS ((a), (a, b), ())
--> result: g = t.a | t.a t.b
--- all (duckdb)
SELECT a, list(b) AS l, len(l) AS k FROM t GROUP BY ALL ORDER BY ALL
--> result: a = t.a; l = t.b; k = t.b | t.a t.b
--- a number after a star (postgres)
SELECT *, b + c AS s FROM t ORDER BY 4, 1
--> result: a = t.a; b = t.b; c = t.c; s = t.b t.c | t.a t.b t.c
--- limit by (clickhouse)
SELECT a FROM t ORDER BY b LIMIT 1 BY c
--> result: a = t.a | t.b t.c
--- an alias of its own column (clickhouse)
SELECT sum(b) AS b, sumIf(a, c > 0) AS s, quantile(0.5)(c) AS m FROM t
--> result: b = t.b; s = t.a t.c; m = t.c
--- names differ by case (clickhouse)
SELECT b AS A, a AS k FROM t
--> result: a = t.b; k = t.a
--- distribute (hive, spark)
SELECT a FROM t DISTRIBUTE BY b SORT BY c
--> result: a = t.a | t.b t.c
--- a limit from a subquery (postgres)
SELECT a FROM t LIMIT (SELECT MAX(d) FROM u)
--> result: a = t.a | u.d
--- any and all (postgres)
SELECT a = ANY (SELECT d FROM u) AS k FROM t WHERE (b, c) IN (SELECT x, y FROM dst)
--> result: k = t.a u.d | t.b t.c dst.x dst.y
--- an unused subquery adds nothing (postgres)
SELECT a FROM (SELECT a, (SELECT d FROM u WHERE e = b) AS k FROM t) AS s
--> result: a = t.a
--- for xml (tsql)
SELECT STUFF((SELECT ',' + d FROM u WHERE u.a = t.a FOR XML PATH(''), TYPE).value('.', 'NVARCHAR(MAX)'), 1, 1, '') AS l FROM t
--> result: l = u.d | u.a t.a
--- keep (oracle)
SELECT MAX(a) KEEP (DENSE_RANK FIRST ORDER BY b) AS k, LISTAGG(c, ',') WITHIN GROUP (ORDER BY b) AS l FROM t
--> result: k = t.a t.b; l = t.b t.c
--- recursion that rotates (postgres, duckdb, mysql)
WITH RECURSIVE r (p, q, s) AS (SELECT a, b, c FROM t UNION ALL SELECT q, s, s FROM r) SELECT p FROM r
--> result: p = t.a t.b t.c
--- a cte that is defined later (postgres)
WITH RECURSIVE one AS (SELECT * FROM two), two AS (SELECT a FROM t) SELECT * FROM one
--> result: a = t.a
--- search (postgres)
WITH RECURSIVE r AS (SELECT a, b FROM t UNION ALL SELECT a, d FROM r JOIN u USING (a)) SEARCH DEPTH FIRST BY b SET o
SELECT o FROM r
--> result: o = t.b u.d | t.a u.a
--- a cte of the table's name in a union (postgres, bigquery)
WITH t AS (SELECT a FROM t UNION ALL SELECT b FROM t) SELECT * FROM t
--> result: a = t.a t.b
--- columns in an expression (duckdb)
SELECT MAX(COLUMNS('[ab]')) AS "top_\0", COALESCE(*COLUMNS(['b', 'c'])) AS k FROM t WHERE COLUMNS('c') > 0
--> result: top_a = t.a; top_b = t.b; k = t.b t.c | t.c
--- star modifiers (duckdb)
SELECT * EXCLUDE (u.a, c) REPLACE (d + b AS b) FROM t, u
--> result: a = t.a; b = t.b u.d; d = u.d; e = u.e
--- star like (duckdb)
SELECT * LIKE '%s', COLUMNS(k -> k LIKE 'i%'), #4 AS last FROM n
--> result: xs = n.xs; ys = n.ys; id = n.id; last = n.doc
--- star ilike (snowflake, new)
SELECT * ILIKE '%S' FROM n
--> result: xs = n.xs; ys = n.ys
--- star apply (clickhouse)
SELECT * EXCEPT (a) APPLY (sum) FROM t
--> result: _col_1 = t.b; _col_2 = t.c
--- star in a function (snowflake)
SELECT HASH(*) AS h, OBJECT_CONSTRUCT(* EXCLUDE a) AS o, COUNT(*) OVER () AS k, $2 AS second FROM t
--> result: h = t.a t.b t.c; o = t.b t.c; k = ; second = t.b
--- a whole row (postgres)
SELECT row_to_json(z) AS j, (z).b, to_jsonb(z.*) AS k FROM t AS z
--> result: j = t.a t.b t.c; b = t.b; k = t.a t.b t.c
--- a built struct (duckdb)
SELECT s.p, s['q'] AS q, struct_extract(s, 'p') AS r, s.* FROM (SELECT {'p': a, 'q': b} AS s FROM t)
--> result: p = t.a; q = t.b; r = t.a; p_4 = t.a; q_5 = t.b
--- the greatest struct is chosen by its earlier members (duckdb)
SELECT s.p, s.q, s.r FROM (SELECT MAX({'p': a, 'q': b, 'r': c}) AS s FROM t)
--> result: p = t.a; q = t.a t.b; r = t.a t.b t.c
--- distinct structs are told apart by every member (duckdb)
SELECT l[1].p AS v, n.p AS w FROM (SELECT LIST(DISTINCT {'p': a, 'q': b}) AS l, NULLIF(FIRST({'p': a, 'q': c}), {'p': 1, 'q': 2}) AS n FROM t)
--> result: v = t.a t.b; w = t.a t.c
--- a struct through case and an array (spark)
SELECT l[0].p AS v FROM (SELECT COLLECT_LIST(CASE WHEN c > 0 THEN named_struct('p', a, 'q', b) END) AS l FROM t)
--> result: v = t.a t.c
--- a cast row (trino)
SELECT CAST(ROW(a, b) AS ROW(p INT, q INT)).q AS v FROM t
--> result: v = t.b
--- a tuple (clickhouse)
SELECT s.2 AS v, tupleElement(s, 1) AS w FROM (SELECT (a, b) AS s FROM t)
--> result: v = t.b; w = t.a
--- a built object (snowflake)
SELECT o:p::INT AS v FROM (SELECT OBJECT_CONSTRUCT('p', a, 'q', b) AS o FROM t)
--> result: v = t.a
--- select as struct (bigquery)
SELECT s.b FROM (SELECT AS STRUCT a, b FROM t) AS s
--> result: b = t.b
--- select as value (bigquery)
SELECT * FROM (SELECT AS VALUE ARRAY_AGG(z ORDER BY c LIMIT 1)[OFFSET(0)] FROM t AS z GROUP BY a)
--> result: a = t.a t.c; b = t.b t.c; c = t.c | t.a
--- lambdas and comprehensions (duckdb)
SELECT [id + 1 FOR id IN xs IF id > ys] AS l, list_transform(xs, doc -> doc.f + id) AS m, doc.upper() AS k FROM n
--> result: l = n.xs n.ys; m = n.xs n.id; k = n.doc
--- a function in a schema (postgres, bigquery, tsql, snowflake)
SELECT util.clean(a) AS k FROM t
--> result: k! = t.a
--! opaque-function
--- an implied name (postgres)
SELECT s.max + s.a AS k FROM (SELECT MAX(b), a::INT FROM t GROUP BY a) AS s
--> result: k = t.a t.b | t.a
--- quoted names (postgres)
SELECT s."A" AS p, s.A AS q FROM (SELECT a, b AS "A" FROM t) AS s
--> result: p = t.b; q = t.a
--- quotes do not keep case (mysql, bigquery, spark)
SELECT `S`.`B` FROM (SELECT b FROM `t`) AS s
--> result: b = t.b
--- pipe syntax (bigquery)
FROM t |> WHERE c > 0 |> AGGREGATE SUM(b) AS s GROUP BY a |> SELECT s
--> result: s = t.b | t.a t.c
--- date parts (bigquery)
SELECT DATE_DIFF(a, b, WEEK(MONDAY)) AS p, DATE_TRUNC(a, ISOWEEK) AS q, EXTRACT(DAY FROM c) AS r, a + INTERVAL b DAY AS s FROM t
--> result: p = t.a t.b; q = t.a; r = t.c; s = t.a t.b
--- date parts (redshift)
SELECT DATE_PART(dow, a) AS p, DATEDIFF(hr, a, b) AS q FROM t
--> result: p = t.a; q = t.a t.b
--- date parts (tsql)
SELECT DATENAME(mm, a) AS p, DATEDIFF_BIG(ms, a, b) AS q, DATETRUNC(month, c) AS r, NEXT VALUE FOR dbo.s AS s FROM t
--> result: p = t.a; q = t.a t.b; r = t.c; s =
--- a variable that carries rows (mysql)
SELECT @before AS p, @before := a AS q FROM t
--> result: p! = ; q = t.a
--! unsupported-sql
--- a column where a word usually is (postgres, duckdb)
SELECT DATE_TRUNC(b, a) AS k FROM t
--> result: k = t.a t.b
--- a column as a key (snowflake)
SELECT OBJECT_CONSTRUCT(a, b) AS k FROM t
--> result: k = t.a t.b
--- a method of an expression (duckdb)
SELECT (a + b).abs() AS k FROM t
--> result: k = t.a t.b
--- an alias inside an expression, and in a table (clickhouse)
SELECT (a + 1 AS k) * 2 AS j, k FROM t WHERE (b, c) IN dst
--> result: j = t.a; k = t.a | t.b t.c dst.x dst.y
--- grouping by a time window (spark, databricks)
SELECT window.start AS s, window, SUM(c) AS total FROM t GROUP BY a, window(b, '1 hour')
--> result: s = t.b; window = t.b; total = t.c | t.a t.b
--- grouping by a session window (spark)
SELECT session_window.end AS e FROM t GROUP BY session_window(b, '5 minutes')
--> result: e = t.b | t.b
--- group by auto (trino)
SELECT a, SUM(b) AS s FROM t GROUP BY AUTO
--> result: a = t.a; s = t.b | t.a
--- using puts the key first in a semi join (spark)
INSERT INTO dst SELECT * FROM (SELECT d, a FROM u) AS v LEFT SEMI JOIN t USING (a)
--> dst: x = u.a; y = u.d | t.a u.a
--- using puts the key first in one side's star (spark)
SELECT v.* FROM (SELECT d, a FROM u) AS v JOIN t USING (a)
--> result: a = u.a; d = u.d | t.a u.a
--- a table as a query (spark, mysql, postgres, trino)
INSERT INTO dst TABLE log
--> dst: x = log.p; y = log.q |
--- a table as a statement (spark, mysql, postgres, trino)
TABLE log
--> result: p = log.p; q = log.q |
--- a star swaps two names (snowflake, duckdb)
SELECT * RENAME (a AS b, b AS a) FROM t
--> result: b = t.a; a = t.b; c = t.c
--- a star leaves out a member (databricks)
SELECT * EXCEPT (s.p) FROM (SELECT named_struct('p', a, 'q', b) AS s FROM t)
--> result: s = t.b
--- aliases before an equals sign (tsql)
SELECT 'y' = c, w = (SELECT MAX(d) FROM u) FROM t ORDER BY w
--> result: y = t.c; w = u.d | u.d
--- the keys of an object are strings (snowflake)
SELECT o:j AS v FROM (SELECT {'k': a, 'j': b} AS o FROM t)
--> result: v = t.b
--- a unit from a column (spark)
SELECT trunc(a, b) AS r, date_trunc(c, a) AS d FROM t
--> result: r = t.a t.b; d = t.a t.c
--- group by all leaves out an aggregate that sqlglot does not know (duckdb)
SELECT a, kurtosis_pop(b) AS k FROM t GROUP BY ALL
--> result: a = t.a; k = t.b | t.a
--- members of a row by their default names (postgres)
SELECT (ROW(a, b)).f2 AS v FROM t
--> result: v = t.b |
--- members put into a struct (duckdb)
SELECT struct_insert({'p': a}, q := b).p AS v, struct_update({'p': a, 'q': c}, Q := b).q AS w FROM t
--> result: v = t.a; w = t.b |
--- pseudo-columns of an external table (redshift)
SELECT a, "$path" AS p, t."$size" AS s, "$spectrum_oid" AS o FROM t
--> result: a = t.a; p = ; s = ; o = |

--- ORDER BY takes a column of a star before another table's (postgres, snowflake, duckdb, bigquery, mysql)
SELECT t.*, u.d FROM t JOIN u ON t.b = u.e ORDER BY a LIMIT 1
--> result: a = t.a; b = t.b; c = t.c; d = u.d | t.a t.b u.e

--- the alias of an UNNEST hides a table's column (bigquery)
SELECT a FROM n, UNNEST(n.xs) AS a JOIN t ON a = t.b
--> result: a = n.xs | n.xs t.b
