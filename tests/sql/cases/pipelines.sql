--- only an expectation that drops rows is a filter (databricks)
CREATE OR REFRESH STREAMING TABLE v (
  CONSTRAINT `is positive` EXPECT (s > 0) ON VIOLATION DROP ROW,
  CONSTRAINT warns EXPECT (c > 0),
  CONSTRAINT fails EXPECT (c < 9) ON VIOLATION FAIL UPDATE
) COMMENT 'x' AS SELECT a + b AS s, c FROM STREAM(t)
--> v: s = t.a t.b; c = t.c | t.a t.b
--= v | t.a:filter t.b:filter

--- an expectation reads the output, and not the source (databricks)
CREATE LIVE VIEW v (CONSTRAINT k EXPECT (a > 0) ON VIOLATION DROP ROW) AS SELECT b AS a FROM LIVE.t
--> v: a = t.b | t.b

--- an expectation of a table that flows fill (databricks)
CREATE STREAMING TABLE v (x INT, y INT, CONSTRAINT k EXPECT (y > 0) ON VIOLATION DROP ROW);
CREATE FLOW f AS INSERT INTO ONCE LIVE.v BY NAME SELECT b AS y, a AS x FROM STREAM(LIVE.t)
--> v: x = t.a; y = t.b | v.y

--- a schema is filled by name (databricks)
CREATE OR REFRESH MATERIALIZED VIEW v (
  id BIGINT GENERATED ALWAYS AS IDENTITY, b INT, a INT, twice INT GENERATED ALWAYS AS (a * 2),
  CONSTRAINT k EXPECT (twice > 0) ON VIOLATION DROP ROW
) AS SELECT a, b FROM t
--> v: id =; b = t.b; a = t.a; twice = t.a | t.a

--- a schema names the columns of a file (databricks)
CREATE STREAMING LIVE TABLE v (x INT, y STRING) AS SELECT * FROM cloud_files('${landing}/in', 'json')
--> v: x = ${landing}/in.x; y = ${landing}/in.y |

--- names with no types are given by position (databricks)
CREATE OR REFRESH MATERIALIZED VIEW v (b, a) AS SELECT a, b FROM t
--> v: b = t.a; a = t.b |

--- apply changes (databricks)
CREATE STREAMING LIVE TABLE v;
APPLY CHANGES INTO LIVE.v FROM STREAM(LIVE.t) KEYS (a) APPLY AS DELETE WHEN c = 0 SEQUENCE BY b
COLUMNS * EXCEPT (b, c) STORED AS SCD TYPE 1
--> v: a = t.a | t.a t.b t.c
--= v | t.a:group_by t.b:sort t.c:filter

--- a history has a row for each change of a tracked column (databricks)
CREATE FLOW f AS AUTO CDC INTO v FROM STREAM n KEYS (id) IGNORE NULL UPDATES SEQUENCE BY doc
COLUMNS (id, xs, ys) STORED AS SCD TYPE 2 TRACK HISTORY ON xs
--> v: id = n.id; xs = n.xs; ys = n.ys; __start_at = n.doc; __end_at = n.doc | n.id n.doc n.xs

--- a history tracks all its columns by default (databricks)
CREATE STREAMING TABLE v FLOW AUTO CDC FROM STREAM(n) KEYS (id) SEQUENCE BY doc COLUMNS * EXCEPT (doc, ys)
STORED AS SCD TYPE 2
--> v: id = n.id; xs = n.xs; __start_at = n.doc; __end_at = n.doc | n.id n.doc n.xs

--- changes from a query, in the order of several columns (databricks)
APPLY CHANGES INTO dst FROM (SELECT a AS x, b AS y, c FROM STREAM(t)) KEYS (x)
APPLY AS TRUNCATE WHEN x IS NULL SEQUENCE BY STRUCT(y, c) COLUMNS x, y
--> dst: x = t.a; y = t.b | t.a t.b t.c

--- streams in a list of tables, with watermarks (databricks)
CREATE STREAMING TABLE v AS SELECT x.b, u.d
FROM STREAM(LIVE.t) WATERMARK CAST(c AS TIMESTAMP) AS seen DELAY OF INTERVAL 1 HOUR 30 MINUTES x,
  STREAM(LIVE.u) WATERMARK e DELAY OF INTERVAL '1 hour'
WHERE seen IS NOT NULL
--> v: b = t.b; d = u.d | t.c u.e

--- an alias called live (databricks)
CREATE LIVE TABLE v AS SELECT t.a, live.d, ABS(live.e) AS e FROM LIVE.t JOIN LIVE.u live ON t.a = live.a
--> v: a = t.a; d = u.d; e = u.e | t.a u.a

--- a schema called live outside a pipeline (databricks)
CREATE MATERIALIZED VIEW v AS SELECT z FROM live.scores
--> v: z = live.scores.z |

--- variables in names (databricks, hive)
CREATE TABLE mart_${env}.v AS SELECT z FROM raw.${source}_2024 WHERE y > ${least}
--> mart_${env}.v: z = raw.${source}_2024.z | raw.${source}_2024.y

--- variables with dots (databricks)
CREATE LIVE TABLE v AS SELECT z FROM ${pipeline.db}.raw WHERE y > ${pipeline.least}0 AND x = '${pipeline.x}'
--> v: z = "${pipeline.db}".raw.z | "${pipeline.db}".raw.y "${pipeline.db}".raw.x

--- a materialized view's schema, and expectations with no comma between (databricks)
CREATE MATERIALIZED VIEW v (
  b INT, a INT,
  CONSTRAINT j EXPECT (a > 0) ON VIOLATION DROP ROW
  CONSTRAINT k EXPECT (b > 0)
) AS SELECT a, b FROM t
--> v: b = t.b; a = t.a | t.a

--- a table called stream (spark, new)
SELECT s.z FROM stream s
--> result: z = stream.z |
