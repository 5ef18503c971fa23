--- each operator reads what the one before has left (bigquery)
FROM t |> SELECT a, b |> DISTINCT |> AGGREGATE COUNT(*) AS n GROUP BY a
--> result: a = t.a; n = | t.a t.b

--- select distinct (bigquery, spark)
FROM t |> SELECT DISTINCT a, b |> SELECT a
--> result: a = t.a | t.a t.b

--- an earlier order decides what a limit keeps (bigquery, spark)
FROM t |> ORDER BY b |> LIMIT 5 |> ORDER BY c DESC |> SELECT a
--> result: a = t.a | t.b t.c
--= result | t.b:sort t.c:sort

--- a filter does not see a later alias (bigquery, spark)
FROM t |> WHERE b > 0 |> ORDER BY c |> SELECT a AS b, a AS c
--> result: b = t.a; c = t.a | t.b t.c

--- a filter does not see a later table (bigquery, spark)
FROM t |> WHERE a > 0 |> JOIN u ON b = d |> SELECT c, e
--> result: c = t.c; e = u.e | t.a t.b u.d
--= result.c = t.c:identity@left
--= result.e = u.e:identity@right

--- a pipe after a standard query (bigquery, spark)
SELECT a, SUM(b) AS s FROM t GROUP BY a |> WHERE s > 0 |> SELECT a
--> result: a = t.a | t.a t.b

--- a pipe after a union takes both branches (bigquery, spark)
SELECT a, b FROM t UNION ALL SELECT d, e FROM u |> WHERE b > 0 |> DROP b
--> result: a = t.a u.d | t.b u.e

--- extend keeps the aliases (bigquery, spark)
FROM t AS x |> EXTEND a + b AS s |> EXTEND s * x.c AS p |> SELECT x.a, p
--> result: a = t.a; p = t.a t.b t.c |

--- extend may use an earlier item (spark)
FROM t |> EXTEND a + 1 AS x, x + b AS y |> SELECT y
--> result: y = t.a t.b |

--- window (bigquery)
FROM t |> WINDOW SUM(a) OVER (ORDER BY b) AS s |> EXTEND RANK() OVER w AS r, WINDOW w AS (ORDER BY c) |> DROP a, b, c
--> result: s = t.a t.b; r = t.c |

--- a window function in a filter (bigquery)
FROM t |> WHERE ROW_NUMBER() OVER (PARTITION BY b ORDER BY c) = 1 |> SELECT a
--> result: a = t.a | t.b t.c

--- set assigns all at once (bigquery)
FROM t |> SET a = b, c = a
--> result: a = t.b; b = t.b; c = t.a |

--- set assigns from left to right (spark)
FROM t |> SET a = b, c = a
--> result: a = t.b; b = t.b; c = t.b |

--- an alias still gives what was set or dropped (bigquery)
FROM t AS x |> SET a = b |> DROP c |> SELECT a, x.a AS was, x.c
--> result: a = t.b; was = t.a; c = t.c |

--- a dropped column is gone (bigquery, spark)
FROM t |> DROP c |> WHERE c > 0 |> SELECT a
--> result: a = t.a |? t.c
--! unknown-column

--- rename (bigquery)
FROM t |> RENAME a AS b, b a
--> result: b = t.a; a = t.b; c = t.c |

--- set and rename with no schema (bigquery)
FROM raw |> SET x = y + 1 |> RENAME z AS w |> SELECT x, w, v
--> result: x = raw.y; w = raw.z; v = raw.v |

--- as names the table so far (bigquery, spark)
FROM t |> AGGREGATE MAX(b) AS m GROUP BY a |> AS g |> LEFT JOIN u ON g.a = u.a |> SELECT g.m, u.d
--> result: m = t.b; d = u.d | t.a u.a

--- keys come first, and may have aliases (bigquery, spark)
FROM t |> AGGREGATE SUM(a) AS s GROUP BY b + 1 AS c, c AS b
--> result: c = t.b; b = t.c; s = t.a | t.b t.c

--- an aggregate does not read a key's alias (bigquery)
FROM t |> AGGREGATE SUM(a) AS s GROUP BY b AS a
--> result: a = t.b; s = t.a | t.b

--- a number among the keys is a column of the input (bigquery, spark)
FROM t |> AGGREGATE SUM(a) AS s GROUP BY 3
--> result: c = t.c; s = t.a | t.c

--- group and order by (bigquery)
FROM t |> AGGREGATE SUM(a) AS s DESC NULLS LAST GROUP AND ORDER BY b, c DESC
--> result: b = t.b; c = t.c; s = t.a | t.a t.b t.c
--= result | t.a:sort t.b:group_by t.b:sort t.c:group_by t.c:sort

--- grouping sets give each key once (bigquery)
FROM t |> AGGREGATE COUNT(*) AS n GROUP BY GROUPING SETS ((a, b), ROLLUP(a, c), ())
--> result: a = t.a; b = t.b; c = t.c; n = | t.a t.b t.c

--- keys alone, and aggregates alone (bigquery, spark)
FROM t |> AGGREGATE GROUP BY a, b |> AGGREGATE MAX(a) AS m
--> result: m = t.a | t.a t.b

--- a typed struct among the aggregates (bigquery)
FROM t |> AGGREGATE STRUCT<p INT64, q INT64>(MIN(a), MAX(b)) AS s DESC
--> result: s = t.a t.b | t.a t.b

--- join using (bigquery, spark)
FROM t |> EXTEND b + 1 AS f |> FULL JOIN u USING (a) |> DROP b, c, e
--> result: a = t.a u.a; f = t.b; d = u.d | t.a u.a

--- join an array (bigquery)
FROM n |> CROSS JOIN UNNEST(xs) AS x WITH OFFSET AS i |> JOIN n.ys AS y |> SELECT x, i, y
--> result: x = n.xs; i = n.xs; y = n.ys | n.xs n.ys

--- anti join (spark)
TABLE t |> LEFT ANTI JOIN u ON t.a = u.d
--> result: a = t.a; b = t.b; c = t.c | t.a u.d

--- set operations with several operands (bigquery)
FROM t |> SELECT a |> UNION ALL (FROM u |> SELECT d), (SELECT p FROM log) |> EXCEPT DISTINCT (SELECT x FROM dst)
--> result: a = t.a u.d log.p | t.a u.d log.p dst.x

--- set operations go from left to right (bigquery, spark)
SELECT a FROM t |> UNION ALL (SELECT d FROM u) |> INTERSECT DISTINCT (SELECT p FROM log)
--> result: a = t.a u.d log.p | t.a u.d log.p

--- union by name (bigquery)
FROM t |> LEFT UNION ALL BY NAME (FROM u)
--> result: a = t.a u.a; b = t.b; c = t.c |

--- operands need no brackets (spark)
TABLE dst |> UNION ALL SELECT p, q FROM log |> SELECT x UNION ALL SELECT a FROM t
--> result: x = dst.x log.p t.a |

--- a closing order (spark)
FROM t |> WHERE c > 0 |> SELECT a, b ORDER BY b LIMIT 1
--> result: a = t.a; b = t.b | t.b t.c

--- a sample (bigquery)
FROM t |> TABLESAMPLE SYSTEM (10 PERCENT) |> LIMIT 3 OFFSET 1 |> SELECT a
--> result: a = t.a |

--- pivot after a filter and a join (bigquery)
FROM t |> WHERE c > 0 |> JOIN log ON c = p |> DROP c, p, q |> PIVOT (SUM(t.a) FOR b IN (1 AS one)) AS v |> SELECT v.one
--> result: one = t.a t.b | t.c log.p

--- unpivot (bigquery)
FROM t |> EXTEND a + 1 AS z |> DROP a |> UNPIVOT (v FOR k IN (b, z))
--> result: c = t.c; v = t.a t.b; k = | t.a t.b

--- match_recognize (bigquery)
FROM t |> MATCH_RECOGNIZE (PARTITION BY a ORDER BY b MEASURES MAX(x.c) AS m PATTERN (x+) DEFINE x AS c > 0 OPTIONS (use_longest_match = TRUE))
--> result: a = t.a; m = t.c | t.a t.b t.c

--- with (bigquery)
FROM t |> WITH big AS (FROM u |> WHERE e > 0), |> JOIN big USING (a) |> SELECT d
--> result: d = u.d | t.a u.a u.e

--- assert chooses no rows (bigquery)
FROM t |> ASSERT b > 0, 'negative' |> SELECT a
--> result: a = t.a |

--- call (bigquery)
FROM t |> SELECT a |> CALL guesses(3) AS f |> SELECT f.guess
--> result: guess! = t.a |! t.a
--! opaque-function

--- all steps see the CTEs (bigquery, spark)
WITH c AS (FROM u |> WHERE e > 0 |> SELECT d) FROM t |> JOIN c ON a = d |> SELECT b
--> result: b = t.b | t.a u.d u.e

--- a recursive CTE (bigquery)
WITH RECURSIVE r AS (FROM t |> SELECT a |> UNION ALL (FROM r |> JOIN u USING (a) |> SELECT d)) FROM r
--> result: a = t.a u.d | t.a u.a u.d

--- in subqueries (bigquery, spark)
SELECT (FROM u |> WHERE u.a = x.a |> AGGREGATE MAX(d)) AS m FROM (FROM t |> WHERE c > 0) AS x
WHERE EXISTS (FROM log |> WHERE p = b)
--> result: m = u.d | t.a t.b t.c u.a log.p

--- an array of structs (bigquery)
SELECT s.d FROM t, UNNEST(ARRAY(FROM u |> SELECT AS STRUCT d, e |> LIMIT 1)) AS s
--> result: d = u.d | u.d u.e

--- a bracketed query with an alias (bigquery)
(SELECT a, b FROM t) AS x |> WHERE x.b > 0 |> SELECT x.a
--> result: a = t.a | t.b

--- in statements (bigquery, spark)
CREATE TABLE v AS WITH c AS (SELECT a, b FROM t) FROM c |> DROP b;
INSERT INTO dst (y) FROM v |> SET a = a + 1;
CREATE VIEW w AS (SELECT p, q FROM log) |> WHERE q > 0
--> v: a = t.a |
--> dst: y = v.a |
--> w: p = log.p; q = log.q | log.q

--- an operator that does not exist (bigquery, new)
FROM t |> FILTER a > 0
--> result: *! = |!
--! syntax-error

--- closing commas (bigquery)
FROM t |> AGGREGATE COUNT(b) AS n, GROUP BY a, |> EXTEND n + 1 AS m, |> SET a = m, |> DROP n, |> ORDER BY 1
--> result: a = t.b; m = t.b | t.a t.b

--- the body of a table function (bigquery)
CREATE TABLE FUNCTION f() AS FROM t |> WHERE a > 0 |> DROP a;
SELECT * FROM f()
--> result: b = t.b; c = t.c | t.a
-- no outline
