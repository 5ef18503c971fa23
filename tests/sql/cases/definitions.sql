--- rename moves lineage (postgres, snowflake, mysql, redshift, duckdb, spark, oracle, bigquery, trino)
CREATE TABLE fresh AS SELECT a FROM t; DROP TABLE IF EXISTS live; ALTER TABLE fresh RENAME TO live;
CREATE VIEW v AS SELECT * FROM live
--> live: a = t.a
--> v: a = live.a
--- readers follow a rename (postgres)
CREATE TABLE s.fresh AS SELECT a FROM t; CREATE VIEW v AS SELECT a FROM s.fresh; ALTER TABLE s.fresh RENAME TO live
--> s.live: a = t.a
--> v: a = s.live.a
--- two renames at once (mysql)
CREATE TABLE fresh LIKE dst; INSERT INTO fresh SELECT a, b FROM t; RENAME TABLE dst TO old, fresh TO dst
--> dst: x = t.a; y = t.b
--- sp_rename (tsql)
SELECT a, b INTO dbo.fresh FROM t; EXEC sp_rename 'dbo.fresh', 'live'; EXEC sp_rename 'dbo.live.b', 'k', 'COLUMN';
SELECT * FROM dbo.live
--> dbo.live: a = t.a; k = t.b
--> result: a = dbo.live.a; k = dbo.live.k
--- swap (snowflake)
CREATE TABLE stage LIKE dst; INSERT INTO stage SELECT a, b FROM t; ALTER TABLE dst SWAP WITH stage
--> dst: x = t.a; y = t.b
--- exchange (clickhouse)
CREATE TABLE stage AS dst; INSERT INTO stage SELECT a, b FROM t; EXCHANGE TABLES stage AND dst
--> dst: x = t.a; y = t.b
--- columns come and go (postgres, snowflake, duckdb, mysql, redshift)
CREATE TABLE w AS SELECT a, b, c FROM t;
ALTER TABLE w RENAME COLUMN a TO k; ALTER TABLE w DROP COLUMN b; ALTER TABLE w ADD COLUMN z INT;
UPDATE w SET z = c; SELECT * FROM w
--> w: k = t.a; c = t.c; z = w.c
--> result: k = w.k; c = w.c; z = w.z
--- add without the word column (tsql)
ALTER TABLE dst ADD z INT, w INT
ALTER TABLE dst DROP COLUMN x
ALTER TABLE dst ADD CONSTRAINT pk PRIMARY KEY (y)
SELECT * FROM dst
--> result: y = dst.y; z = dst.z; w = dst.w
--- add in brackets (oracle)
ALTER TABLE dst ADD (z NUMBER, w NUMBER); ALTER TABLE dst MODIFY (y NOT NULL); SELECT * FROM dst
--> result: x = dst.x; y = dst.y; z = dst.z; w = dst.w
--- add columns (hive, spark)
ALTER TABLE dst ADD COLUMNS (z INT); ALTER TABLE dst ADD IF NOT EXISTS PARTITION (k = 1); SELECT * FROM dst
--> result: x = dst.x; y = dst.y; z = dst.z
--- change and position (mysql, new)
ALTER TABLE dst CHANGE y k INT FIRST, ADD z INT AFTER k, ADD INDEX (x); SELECT * FROM dst
--> result: k = dst.k; z = dst.z; x = dst.x
--- a type changed with using (postgres)
ALTER TABLE dst ALTER COLUMN y TYPE TEXT USING x::TEXT; ALTER TABLE dst OWNER TO etl
--> dst: y = dst.x
--- alter view (tsql, spark, mysql)
ALTER VIEW v AS SELECT a FROM t
--> v: a = t.a
--- like and inherits (postgres)
CREATE TABLE w (LIKE dst INCLUDING ALL, z INT) INHERITS (log); SELECT * FROM w
--> result: p = w.p; q = w.q; x = w.x; y = w.y; z = w.z
--- with no data (postgres)
CREATE TABLE w AS SELECT a FROM t WITH NO DATA; CREATE MATERIALIZED VIEW m AS SELECT * FROM w WITH NO DATA
--> m: a = w.a
--- copies of a table (bigquery)
CREATE TABLE ds.c1 COPY dst; CREATE SNAPSHOT TABLE ds.c2 CLONE dst
--> ds.c1: x = dst.x; y = dst.y
--> ds.c2: x = dst.x; y = dst.y
--- clones (databricks)
CREATE TABLE c1 SHALLOW CLONE dst; CREATE OR REPLACE TABLE c2 DEEP CLONE dst
--> c1: x = dst.x; y = dst.y
--> c2: x = dst.x; y = dst.y
--- a replaced table has the columns of its query (spark, databricks)
REPLACE TABLE dst USING delta AS SELECT a, b AS k FROM t WHERE c > 0
--> dst: a = t.a; k = t.b | t.c
--- a view into a table (clickhouse)
CREATE MATERIALIZED VIEW mv TO dst AS SELECT a AS y, sum(b) AS x FROM t GROUP BY a
--> dst: x = t.b; y = t.a | t.a
--- an engine (clickhouse)
CREATE TABLE w ENGINE = MergeTree ORDER BY a AS SELECT a FROM t FINAL PREWHERE b = 1 SETTINGS max_threads = 1
--> w: a = t.a |? t.a t.b t.c
--! unknown-schema
--- storage options (oracle)
CREATE MATERIALIZED VIEW m BUILD IMMEDIATE REFRESH FAST ON COMMIT AS SELECT a FROM t;
CREATE TABLE w NOLOGGING PARALLEL 4 TABLESPACE big AS SELECT b FROM t;
CREATE OR REPLACE FORCE VIEW v (k) AS SELECT c FROM t WITH READ ONLY;
CREATE TABLE d (k NUMBER(5) NOT NULL ENABLE, v VARCHAR2(9 BYTE)) SEGMENT CREATION IMMEDIATE PCTFREE 10;
INSERT INTO d SELECT a, b FROM t
--> m: a = t.a
--> w: b = t.b
--> v: k = t.c
--> d: k = t.a; v = t.b
--- storage options (redshift)
CREATE TABLE w DISTKEY (a) COMPOUND SORTKEY (a) AS SELECT a FROM t;
CREATE VIEW v AS SELECT b FROM t WITH NO SCHEMA BINDING;
CREATE TABLE #tmp AS SELECT c FROM t; SELECT c INTO TEMP z FROM #tmp
--> w: a = t.a
--> v: b = t.b
--> #tmp: c = t.c
--> z: c = #tmp.c
--- a table as the server scripts it (tsql)
USE [shop]
GO
CREATE TABLE [dbo].[w]([k] [int] IDENTITY(1,1) NOT NULL, [v] [nvarchar](max) NULL,
  CONSTRAINT [pk] PRIMARY KEY CLUSTERED ([k] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
GO
CREATE VIEW v WITH SCHEMABINDING AS WITH z AS (SELECT * FROM shop..w) SELECT * FROM z
GO
--> shop.dbo.v: k = shop.dbo.w.k; v = shop.dbo.w.v
--- partition columns come last (hive, spark)
CREATE TABLE w (k INT) PARTITIONED BY (day STRING) STORED AS PARQUET; INSERT INTO w SELECT a, b FROM t
--> w: k = t.a; day = t.b
--- a temporary table hides a lasting one (postgres, snowflake)
CREATE TEMP TABLE u AS SELECT b FROM t; CREATE VIEW v AS SELECT * FROM u; DROP TABLE u; SELECT d FROM u
--> u@script: b = t.b
--> v: b = u@script.b
--> result: d = u.d
--- cache and global views (spark)
CACHE TABLE w AS SELECT a FROM t; CACHE TABLE u; CREATE GLOBAL TEMP VIEW g AS SELECT * FROM w; SELECT * FROM global_temp.g
--> w: a = t.a
--> global_temp.g: a = w.a
--> result: a = global_temp.g.a
--- use (snowflake)
USE ROLE r; USE WAREHOUSE w; USE DATABASE db; USE SCHEMA s; CREATE VIEW v AS SELECT k FROM raw.src;
USE db2.s2; CREATE VIEW v AS SELECT k FROM src
--> db.s.v: k = db.raw.src.k
--> db2.s2.v: k = db2.s2.src.k
--- use (databricks)
USE CATALOG c; USE SCHEMA s; CREATE VIEW v AS SELECT k FROM src
--> c.s.v: k = c.s.src.k
--- current schema (oracle)
ALTER SESSION SET CURRENT_SCHEMA = hr; CREATE VIEW v AS SELECT k FROM src
--> hr.v: k = hr.src.k
--- a search path of two schemas (postgres)
CREATE TABLE two.known (k INT); SET search_path = one, two;
CREATE VIEW v AS SELECT k FROM known; CREATE VIEW w AS SELECT k FROM src
--> one.v: k = two.known.k
--> one.w: k? = one.src.k |?
--! ambiguous-table
--- a dump (postgres)
\connect shop
SET statement_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.w (k integer NOT NULL, v character varying(9));
CREATE SEQUENCE public.s START WITH 1; CREATE UNIQUE INDEX i ON public.w USING btree (k);
ALTER TABLE ONLY public.w ALTER COLUMN k SET DEFAULT nextval('public.s'::regclass);
COPY public.w (k, v) FROM stdin;
1	it's
\.
COMMENT ON TABLE public.w IS 'x'; GRANT SELECT ON public.w TO etl;
CREATE VIEW public.v AS SELECT w.k FROM public.w;
SELECT pg_catalog.setval('public.s', 1, true);
--> public.v: k = public.w.k
--- several queries (postgres)
SELECT a FROM t; SELECT d, d, d + 1 FROM u
--> result: a = t.a
--> result_2: d = u.d; d_2 = u.d; _col_3 = u.d
--- select into from a union (tsql)
SELECT a INTO w FROM t UNION ALL SELECT d FROM u
--> w: a = t.a u.d
--- a recursive view (postgres)
CREATE RECURSIVE VIEW v (k) AS SELECT a FROM t UNION ALL SELECT k + b FROM v, t
--> v: k = t.a t.b
--- a switched partition (tsql)
ALTER TABLE log SWITCH PARTITION 1 TO dst PARTITION 1
--> dst: x = log.p; y = log.q
--- a replaced partition (clickhouse)
ALTER TABLE dst REPLACE PARTITION 1 FROM log
--> dst: x = log.p; y = log.q
--- set schema (postgres)
CREATE TABLE one.w AS SELECT COUNT(a) FROM t; ALTER TABLE one.w SET SCHEMA two; SELECT count FROM two.w
--> two.w: _col_1 = t.a
--> result: count = two.w._col_1
--- a stream (snowflake)
CREATE STREAM s ON TABLE dst; INSERT INTO log SELECT x, y FROM s WHERE METADATA$ACTION = 'INSERT'
--> s: x = dst.x; y = dst.y
--> log: p = s.x; q = s.y
--- a generated column (postgres, mysql, sqlite)
CREATE TABLE g (k INT, twice INT GENERATED ALWAYS AS (k * 2) STORED);
INSERT INTO g (k) SELECT a FROM t
--> g: k = t.a; twice = g.k
--- a virtual column (oracle, duckdb)
CREATE TABLE g (k INT, twice INT GENERATED ALWAYS AS (k * 2) VIRTUAL);
INSERT INTO g (k) SELECT a FROM t
--> g: k = t.a; twice = g.k
--- computed columns, one added later (tsql)
CREATE TABLE g (k INT, twice AS k * 2 PERSISTED);
INSERT INTO g SELECT a FROM t;
ALTER TABLE g ADD next AS (k + 1)
--> g: k = t.a; twice = g.k; next = g.k
--- a default counts where nothing is inserted (clickhouse)
CREATE TABLE g (k Int32, m Int32 MATERIALIZED k + 1, p Int32 DEFAULT k, q Int32 DEFAULT k) ENGINE = Log;
INSERT INTO g (k, p) SELECT a, b FROM t
--> g: k = t.a; m = g.k; p = t.b; q = g.k
--- a generated column follows renames (duckdb)
CREATE TABLE g (k INT, twice AS (k * 2));
ALTER TABLE g RENAME COLUMN k TO z;
ALTER TABLE g RENAME TO h;
INSERT INTO h SELECT a FROM t
--> h: z = t.a; twice = h.z
--- streams of a pipeline (databricks)
CREATE OR REFRESH STREAMING TABLE s AS SELECT b, d FROM STREAM(LIVE.t) AS o JOIN STREAM u ON c = e
--> s: b = t.b; d = u.d | t.c u.e
--- a schema called live (databricks)
SELECT k FROM live.events
--> result: k = live.events.k
--- spark moves a partition column to the end (spark, databricks)
CREATE TABLE z (p INT, q INT) USING parquet PARTITIONED BY (p); INSERT INTO z SELECT a, b FROM t
--> z: q = t.a; p = t.b
--- delta leaves a partition column in place (spark, databricks)
CREATE TABLE z (p INT, q INT) USING delta PARTITIONED BY (p); INSERT INTO z SELECT a, b FROM t
--> z: p = t.a; q = t.b
--- a rename without the word column (postgres, duckdb, sqlite)
CREATE TABLE z AS SELECT a, b FROM t; ALTER TABLE z RENAME a TO k
--> z: k = t.a; b = t.b
--- a query's partition key moves last (spark)
CREATE TABLE w USING parquet PARTITIONED BY (a) AS SELECT a, b FROM t; INSERT INTO w SELECT d, e FROM u
--> w: b = t.b u.d; a = t.a u.e |
