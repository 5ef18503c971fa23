--- final keeps the last version of each key (clickhouse)
CREATE TABLE p (sku Int32, day Date, cents Int32, seen Int32, gone UInt8)
ENGINE = ReplicatedReplacingMergeTree('/p', 'r1', seen, gone) ORDER BY (sku, toYYYYMM(day));
SELECT cents FROM p FINAL
--> result: cents = p.cents | p.sku p.day p.seen p.gone
--= result | p.day:group_by p.gone:sort p.seen:sort p.sku:group_by

--- without final an engine reads nothing (clickhouse)
CREATE TABLE p (k Int32, v Int32, s Int8) ENGINE = CollapsingMergeTree(s) ORDER BY k;
SELECT v FROM p
--> result: v = p.v |

--- final in a join, on a copy of a table (clickhouse)
CREATE TABLE p (k Int32, v Int32, s Int8) ENGINE = CollapsingMergeTree(s) PRIMARY KEY k;
CREATE TABLE q AS p;
SELECT a FROM t JOIN q AS x FINAL ON b = x.v
--> result: a = t.a | t.b q.v q.k q.s

--- final as a setting (clickhouse)
CREATE TABLE p ENGINE = ReplacingMergeTree ORDER BY a AS SELECT a, b FROM t;
CREATE TABLE q (k Int32, v Int32) ENGINE = MergeTree ORDER BY k;
SELECT b, v FROM (SELECT b FROM p) AS x, q SETTINGS final = 1
--> p: a = t.a; b = t.b |
--> result: b = p.b; v = q.v | p.a

--- final drops rows whose sums are zero (clickhouse)
CREATE TABLE p (k Int32 PRIMARY KEY, hits Int32, note String) ENGINE = SummingMergeTree;
SELECT note FROM p FINAL
--> result: note = p.note | p.k p.hits

--- final on a table whose engine is not known (clickhouse)
SELECT a FROM t FINAL
--> result: a = t.a |? t.a t.b t.c
--! unresolved-column

--- a sample goes by the sampling key (clickhouse)
CREATE TABLE p (k Int32, who Int32, v Int32) ENGINE = MergeTree ORDER BY (k, intHash32(who)) SAMPLE BY intHash32(who);
CREATE VIEW v AS SELECT v FROM p SAMPLE 0.1;
CREATE VIEW w AS SELECT v FROM p FINAL SAMPLE 0.1
--> v: v = p.v | p.who
--> w: v = p.v | p.who

--- prewhere, and a limit after limit by (clickhouse)
SELECT a FROM t PREWHERE b > 0 LIMIT 1 BY c LIMIT 5, 10
--> result: a = t.a | t.b t.c

--- a bucket (hive, spark)
SELECT a, d FROM t TABLESAMPLE (BUCKET 1 OUT OF 4 ON b) JOIN u USING (a)
--> result: a = t.a; d = u.d | t.a t.b u.a
--= result.a = t.a:identity@left

--- the size of a sample (postgres)
SELECT a FROM t TABLESAMPLE SYSTEM ((SELECT MAX(d) FROM u))
--> result: a = t.a | u.d

--- ties (tsql)
SELECT TOP ((SELECT MAX(d) FROM u)) WITH TIES a FROM t ORDER BY b
--> result: a = t.a | t.b u.d

--- a moment from a subquery (bigquery)
SELECT a FROM t FOR SYSTEM_TIME AS OF (SELECT MAX(d) FROM u)
--> result: a = t.a | u.d

--- a moment from a variable (tsql)
DECLARE @d DATE = (SELECT MAX(d) FROM u);
SELECT a FROM t FOR SYSTEM_TIME AS OF @d
--> result: a = t.a | u.d

--- a moment in snowflake (snowflake)
SET since = (SELECT MAX(d) FROM u);
SELECT a FROM t AT (TIMESTAMP => $since)
--> result: a = t.a | u.d

--- a moment from the other table of a join (risingwave)
SELECT d FROM t JOIN u FOR SYSTEM_TIME AS OF t.b ON t.a = u.a
--> result: d = u.d | t.a t.b u.a

--- a keyword for a moment is no column (oracle)
SELECT z FROM raw AS OF TIMESTAMP SYSTIMESTAMP
--> result: z = raw.z |

--- a table's changes (databricks)
SELECT a, _change_type FROM table_changes('t', (SELECT MAX(d) FROM u))
--> result: a = t.a; _change_type = | u.d
-- no outline

--- appended rows (bigquery)
SELECT * EXCEPT (_CHANGE_TYPE, _CHANGE_TIMESTAMP) FROM APPENDS(TABLE log, NULL, NULL)
--> result: p = log.p; q = log.q |
-- no outline
