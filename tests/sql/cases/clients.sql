--- a notebook's cells need no semicolons (databricks, spark)
-- Databricks notebook source
CREATE TABLE w AS SELECT a FROM t

-- COMMAND ----------

-- MAGIC %md
-- MAGIC It's the `gold` layer; DROP TABLE w

-- COMMAND ----------

%run ./setup

-- COMMAND ----------

-- DBTITLE 1,Gold
-- MAGIC %sql
-- MAGIC CREATE TABLE z AS
-- MAGIC SELECT a FROM w

-- COMMAND ----------

%sql
SELECT a
  %b AS v FROM t
--> w: a = t.a
--> z: a = w.a
--> result: v = t.a t.b
--- a cell in Python is reported (databricks)
-- Databricks notebook source
-- MAGIC %python
-- MAGIC spark.table("t").write.saveAsTable("w")

-- COMMAND ----------

%python
print('it is; not SQL")

-- COMMAND ----------

SELECT a FROM t
--> result: a = t.a
--! unsupported-sql
--- the commands of SQL*Plus end with their line (oracle)
REM it's a report
SET NUMWIDTH 12
COL name FORMAT a20 -
  HEADING 'Name
BREAK ON name SKIP 1
WHENEVER SQLERROR EXIT FAILURE
VAR n NUMBER
@@other.sql one two
PROMPT don't wait
INSERT INTO dst SELECT a, b FROM t
/
EXIT
--> dst: x = t.a; y = t.b
--- a line of a statement is no command (oracle)
CREATE TABLE w AS SELECT a AS
remark, b AS
prompt FROM t
START WITH c = 1
CONNECT BY PRIOR a = b;
BEGIN
  LOOP
    EXIT WHEN 1 = 1;
    UPDATE dst
    SET x = y;
  END LOOP;
END;
/
--> w: remark = t.a; prompt = t.b | t.a t.b t.c
--> dst: x = dst.y
--- EXEC needs no semicolon in SQL*Plus (oracle)
EXEC dbms_stats.gather_schema_stats('s')
INSERT INTO dst (x, y) VALUES (1-
, (SELECT max(a) FROM t));
--> dst: x = ; y = t.a
--- a variable that the script defines (oracle)
DEFINE tab = t
DEF total = 'a + b'
SELECT &total AS v FROM &&tab WHERE c = &day AND 'R&tab' <> 'x';
--> result: v = t.a t.b | t.c
--- a variable from outside may be a column (oracle, snowflake)
INSERT INTO dst SELECT a, b_&suffix FROM t;
--> dst: x! = ; y! = |!
--! dynamic-sql
--- a variable from outside names a schema (oracle)
SELECT k FROM &owner..orders;
--> result: k = &owner.orders.k
--- both branches of conditional compilation (oracle)
BEGIN
  $IF $$fast $THEN INSERT INTO dst (x) SELECT a FROM t; $ELSE INSERT INTO dst (x) SELECT d FROM u; $END
END;
--> dst: x = t.a u.d
--- the commands and variables of sqlcmd (tsql)
:setvar Source "t"
:on error exit
:r .\seed.sql
!! dir
GO
INSERT INTO dst SELECT TOP $(rows) a, k FROM [$(Source)], $(Other).dbo.w WHERE b = $(day)
--> dst: x = t.a; y = $(other).dbo.w.k | t.b
--- a table that sqlcmd is told from outside (tsql)
INSERT INTO dst SELECT a, b FROM $(Source)
--> dst: x! = ; y! = |!
--! dynamic-sql
--- the commands and variables of psql (postgres, redshift)
\set ON_ERROR_STOP on
\set source t
\set total 'a + b'
\echo it's loading
\i other.sql
INSERT INTO dst SELECT :total, c FROM :"source" WHERE a > :'day'::date \g
\timing
--> dst: x = t.a t.b; y = t.c | t.a
--- a variable of psql stands for the query that set it (postgres)
SELECT max(d) AS top -- the latest
FROM u \gset last_
DELETE FROM dst WHERE x > :'last_top';
--> result: top = u.d
--> dst: | dst.x u.d
--- a variable of psql that depends on a branch (postgres)
\if :fresh
\set source t
\else
\set source u
\endif
INSERT INTO dst (x) SELECT a FROM :source;
--> dst: x! = |!
--! dynamic-sql
--- psql runs a query's result (postgres)
SELECT 'DROP TABLE w' \gexec
--! dynamic-sql
--- rows after a COPY with options (postgres)
COPY log FROM STDIN WITH (FORMAT csv); -- two rows
1,it's
2,\N
\.
SELECT a, E'\\n' AS v FROM t
--> result: a = t.a; v =
--- a string with an escape of its own (postgres)
SELECT U&'abc' UESCAPE '?', a FROM t
--> result: _col_1 = ; a = t.a
--- parameters with no space between (postgres, duckdb)
INSERT INTO log VALUES ($1,$2);
SELECT a + $1*$2 AS v, $$ $1,$2 $$ AS w FROM t
--> log: p = ; q =
--> result: v = t.a; w =
--- the commands of the mysql client (mysql)
source other.sql
use shop
SELECT k AS
source FROM orders\G
--> result: source = shop.orders.k
--- the commands of a dot shell (sqlite, duckdb)
.mode csv
.import --skip 1 in.csv dst
SELECT t
  .a FROM t;
--> dst: x? = in.csv.x; y? = in.csv.y
--> result: a = t.a
--! unknown-position
--- the commands of BTEQ (teradata)
.LOGON host/me,word
REPLACE VIEW w AS LOCKING ROW FOR ACCESS SELECT a FROM t;
.IF ERRORCODE <> 0 THEN .QUIT 8
LOCK TABLE t FOR READ LOCK ROW FOR WRITE INSERT INTO dst SELECT a, b FROM t;
--> w: a = t.a
--> dst: x = t.a; y = t.b
--- a path of PUT starts no comment (snowflake)
!define source=t
PUT file:///data/*.csv @landing;
INSERT INTO dst SELECT a, b FROM &source;
--> dst: x = t.a; y = t.b
--! unsupported-sql
