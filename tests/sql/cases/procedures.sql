--- no semicolons (tsql)
CREATE OR ALTER PROCEDURE dbo.load @since INT = 0, @n AS INT OUTPUT WITH EXECUTE AS OWNER AS
SET NOCOUNT ON
DECLARE @top INT, @low INT
SELECT @top = MAX(d) FROM u WHERE e > @since
TRUNCATE TABLE dst
INSERT dst SELECT a, CASE WHEN b > @top THEN 1 ELSE 0 END FROM t
UPDATE log SET p = q WHERE q > 0
PRINT 'done'
RETURN 0
--> dst: x = t.a; y = t.b u.d | u.e
--> log: p = log.q | log.q
--- branches add up (tsql)
CREATE PROC p (@mode INT) AS BEGIN
  IF @mode = 1 INSERT INTO dst (x) SELECT a FROM t
  ELSE IF @mode = 2 BEGIN INSERT INTO dst (x) SELECT b FROM t; END
  ELSE INSERT INTO dst (x, y) VALUES (1, (SELECT MAX(d) FROM u))
END
GO
--> dst: x = t.a t.b; y = u.d
--- try, catch and transactions (tsql)
BEGIN TRY
  BEGIN TRAN
  DELETE FROM dst WHERE y = 0
  ;WITH w AS (SELECT a FROM t UNION ALL SELECT d FROM u) INSERT INTO dst (x) SELECT a FROM w
  COMMIT TRAN
END TRY
BEGIN CATCH
  IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION
  INSERT INTO log VALUES (ERROR_NUMBER(), ERROR_LINE());
  THROW;
END CATCH
--> dst: x = t.a u.d | dst.y
--> log: p = ; q =
--- a cursor (tsql)
DECLARE @a INT, @b INT, @before INT
DECLARE cur CURSOR LOCAL FAST_FORWARD FOR SELECT a, b FROM t WHERE c = 1
OPEN cur
FETCH NEXT FROM cur INTO @a, @b
WHILE @@FETCH_STATUS = 0
BEGIN
  INSERT INTO dst VALUES (@a, @before)
  SET @before = @b
  FETCH NEXT FROM cur INTO @a, @b
END
CLOSE cur DEALLOCATE cur
--> dst: x = t.a; y = t.b | t.c
--- a table variable and a dropped temporary table (tsql)
IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w
DROP TABLE IF EXISTS #w
CREATE TABLE #w (id INT IDENTITY(1, 1) PRIMARY KEY, v INT)
DECLARE @r TABLE (k INT, v INT)
INSERT INTO #w SELECT a FROM t
INSERT INTO @r SELECT * FROM #w
INSERT INTO dst SELECT r.k, v FROM @r r ORDER BY v OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY
--> #w: v = t.a
--> @r: k = #w.id; v = #w.v
--> dst: x = @r.k; y = @r.v | @r.v
--- a condition on data decides the rows (tsql)
IF EXISTS (SELECT 1 FROM u WHERE e = 1) INSERT INTO dst SELECT a, b FROM t
--> dst: x = t.a; y = t.b | u.e
--- a variable set again (tsql)
DECLARE @v INT = (SELECT MAX(a) FROM t), @w INT = (SELECT MAX(b) FROM t);
SET @v = (SELECT MAX(d) FROM u); SET @w += (SELECT MAX(e) FROM u);
INSERT INTO dst VALUES (@v, @w);
--> dst: x = u.d; y = t.b u.e
--- merge without a break (tsql)
ALTER PROCEDURE p AS BEGIN
  WITH s AS (SELECT a, b FROM t)
  MERGE dst WITH (HOLDLOCK) AS d USING s ON d.x = s.a
  WHEN MATCHED THEN UPDATE SET y = s.b
  WHEN NOT MATCHED THEN INSERT (x, y) VALUES (s.a, s.b)
  WHEN NOT MATCHED BY SOURCE THEN DELETE
  OUTPUT inserted.x, s.b INTO log (p, q);
END
--> dst: x = t.a; y = t.b | dst.x t.a
--> log: p = dst.x; q = t.b | dst.x t.a
--- dynamic sql that names its target (tsql)
DECLARE @sql NVARCHAR(MAX) = N'INSERT INTO dst SELECT * FROM ' + QUOTENAME(@name)
EXEC sp_executesql @sql
INSERT INTO log SELECT a, b FROM t
--> dst: x! = ; y! = |!
--> log: p = t.a; q = t.b
--! dynamic-sql
--- dynamic sql that names nothing (tsql)
EXEC (@sql)
--! dynamic-sql
--- a constant string is read (tsql)
EXEC('INSERT INTO dst SELECT a, b FROM t')
--> dst: x = t.a; y = t.b
--- insert exec (tsql)
INSERT INTO dst EXEC dbo.report 1
--> dst: x! = ; y! = |!
--! unsupported-sql
--- a call to a procedure that is elsewhere (tsql)
EXEC dbo.other @a = 1
--! procedure-call
--- a trigger (tsql)
CREATE TRIGGER audit ON t AFTER INSERT, UPDATE AS
IF UPDATE(b) INSERT INTO log SELECT i.a, d.b FROM inserted i JOIN deleted d ON i.c = d.c
--> log: p = t.a; q = t.b | t.c
--- functions of the script (tsql)
CREATE FUNCTION dbo.rate (@k INT) RETURNS INT AS BEGIN RETURN (SELECT MAX(d) FROM u WHERE a = @k) END
GO
CREATE FUNCTION dbo.big (@k INT) RETURNS TABLE AS RETURN (SELECT a, b FROM t WHERE c > @k)
GO 2
INSERT INTO dst SELECT a, dbo.rate(b) FROM dbo.big(3)
--> dst: x = t.a; y = t.b u.d | t.c u.a
--- a result set (tsql)
CREATE PROCEDURE report AS SELECT a FROM t
--> result: a = t.a
--- a label and a loop (tsql)
again:
WHILE (SELECT COUNT(*) FROM dst WHERE y = 0) > 0 UPDATE TOP (10) dst SET y += x WHERE y = 0
GOTO again
--> dst: y = dst.x dst.y | dst.y
--- variables, branches and a handler (postgres, redshift)
CREATE OR REPLACE PROCEDURE load(IN since INT) LANGUAGE plpgsql AS $body$
DECLARE
  top INT; low CONSTANT INT := (SELECT MIN(e) FROM u);
BEGIN
  SELECT MAX(d) INTO top FROM u WHERE a > since;
  IF since IS NULL THEN RAISE EXCEPTION 'no %', since;
  ELSIF since > 3 THEN INSERT INTO dst SELECT a + top, low FROM t;
  ELSE UPDATE dst SET y = CASE WHEN x > 0 THEN 1 END;
  END IF;
EXCEPTION WHEN unique_violation OR others THEN
  INSERT INTO log VALUES (1, SQLSTATE);
END;
$body$;
--> dst: x = t.a u.d; y = u.e dst.x | u.a
--> log: p = ; q =
--- a loop over a query (postgres)
DO $$
<<outer_block>>
DECLARE r RECORD; total INT := 0;
BEGIN
  FOR r IN SELECT a, b FROM t WHERE c > 0 LOOP
    INSERT INTO dst VALUES (r.a, total);
    total = total + r.b;
    EXIT WHEN total > 9;
  END LOOP;
  FOR i IN 1..3 LOOP INSERT INTO log (p) VALUES (i); END LOOP;
END outer_block $$;
--> dst: x = t.a; y = t.b | t.c
--> log: p =
--- a cursor and a row variable (postgres)
CREATE FUNCTION f() RETURNS void AS $$
DECLARE cur CURSOR (k INT) FOR SELECT * FROM u WHERE e = k; r u%ROWTYPE; v INT; w INT;
BEGIN
  OPEN cur(1);
  LOOP FETCH cur INTO r; EXIT WHEN NOT FOUND; INSERT INTO dst (x) VALUES (r.d); END LOOP;
  SELECT INTO STRICT v, w a, b FROM t;
  GET DIAGNOSTICS v = ROW_COUNT;
  INSERT INTO log (q) VALUES (w) RETURNING p INTO v;
  UPDATE dst SET y = v;
  RETURN;
END $$ LANGUAGE plpgsql;
--> dst: x = u.d; y = log.p | u.e
--> log: q = t.b
--- a body in sql (postgres)
CREATE PROCEDURE p() LANGUAGE sql BEGIN ATOMIC INSERT INTO dst SELECT a, b FROM t; END;
CREATE FUNCTION g(k INT) RETURNS INT AS 'SELECT MAX(d) FROM u' LANGUAGE sql;
CALL p();
INSERT INTO log SELECT a, g(b) FROM t;
--> dst: x = t.a; y = t.b
--> log: p = t.a; q = t.b u.d
--- execute format (postgres)
DO $$ BEGIN EXECUTE format('INSERT INTO %I SELECT * FROM t', name); END $$;
--! dynamic-sql
--- another language (postgres)
CREATE FUNCTION f() RETURNS void AS $$ plpy.execute("DELETE FROM t") $$ LANGUAGE plpython3u;
--! unsupported-sql
--- a temporary table in a procedure (postgres, redshift)
CREATE PROCEDURE p() AS $$ BEGIN
  CREATE TEMP TABLE w AS SELECT a FROM t;
  CASE WHEN 1 = 1 THEN INSERT INTO dst (x) SELECT * FROM w; ELSE NULL; END CASE;
END; $$ LANGUAGE plpgsql;
--> w: a = t.a
--> dst: x = w.a
--- scripting (snowflake)
CREATE OR REPLACE PROCEDURE load(a INT) RETURNS VARCHAR LANGUAGE SQL EXECUTE AS CALLER AS
$$
DECLARE
  top INT DEFAULT 0;
  cur CURSOR FOR SELECT d FROM u WHERE e = 1;
BEGIN
  SELECT MAX(b) INTO :top FROM t WHERE a = :a;
  LET twice INT := top * 2;
  FOR r IN cur DO
    LET v := r.d;
    INSERT INTO dst VALUES (:v, :twice);
  END FOR;
  RETURN 'ok';
EXCEPTION WHEN OTHER THEN RETURN SQLERRM;
END;
$$;
--> dst: x = u.d; y = t.b | t.a u.e
--- a body that is not quoted (snowflake)
CREATE PROCEDURE p() RETURNS TABLE () AS
DECLARE rs RESULTSET DEFAULT (SELECT a FROM t);
BEGIN
  IF (1 = 1) THEN INSERT INTO dst SELECT a, b FROM t; ELSEIF (2 = 2) THEN DELETE FROM dst WHERE y = 1; END IF;
  WHILE (1 < 2) DO BREAK; END WHILE;
  RETURN TABLE(rs);
END;
--> dst: x = t.a; y = t.b | dst.y
--- execute immediate of a block, and a task (snowflake)
EXECUTE IMMEDIATE $$ BEGIN INSERT INTO dst SELECT a, b FROM t; END; $$;
CREATE TASK nightly WAREHOUSE = w SCHEDULE = '5 MINUTE' WHEN SYSTEM$STREAM_HAS_DATA('s') AS
  INSERT INTO log SELECT d, e FROM u;
--> dst: x = t.a; y = t.b
--> log: p = u.d; q = u.e
--- javascript (snowflake)
CREATE PROCEDURE p() RETURNS STRING LANGUAGE JAVASCRIPT AS $$ snowflake.execute({sqlText: "DELETE FROM t"}); $$;
--! unsupported-sql
--- session variables (snowflake)
SET top = (SELECT MAX(d) FROM u); SET (lo, name) = (SELECT MIN(e), 1 FROM u); SET source = 't';
INSERT INTO dst SELECT a + $top, $lo FROM IDENTIFIER($source);
--> dst: x = t.a u.d; y = u.e
--- scripting (bigquery)
CREATE OR REPLACE PROCEDURE ds.load(IN since INT64, OUT total INT64) OPTIONS (strict_mode = false)
BEGIN
  DECLARE lo, hi INT64 DEFAULT 0;
  SET (lo, hi) = (SELECT AS STRUCT MIN(d), MAX(e) FROM u);
  BEGIN TRANSACTION;
  FOR r IN (SELECT a FROM t WHERE c > since) DO INSERT dst (x, y) VALUES (r.a, lo); END FOR;
  COMMIT TRANSACTION;
  looping: LOOP IF since > 1 THEN LEAVE looping; END IF; END LOOP looping;
  REPEAT SET since = since + 1; UNTIL since > 3 END REPEAT;
  BEGIN INSERT log (p) VALUES (hi);
  EXCEPTION WHEN ERROR THEN SELECT @@error.message; RAISE;
  END;
END;
--> dst: x = t.a; y = u.d | t.c
--> log: p = u.e
--- dynamic sql (bigquery)
DECLARE v INT64;
EXECUTE IMMEDIATE FORMAT("SELECT MAX(a) FROM %s", name) INTO v;
INSERT dst SELECT a, v FROM t;
--> dst: x = t.a; y! =
--! dynamic-sql
--- a temporary function (bigquery)
CREATE TEMP FUNCTION twice(v INT64) AS (v * 2);
SELECT twice(a) AS s FROM t;
--> result: s = t.a
--- a procedure (oracle)
SET SERVEROUTPUT ON
CREATE OR REPLACE EDITIONABLE PROCEDURE load (p_since IN NUMBER DEFAULT 0) AUTHID DEFINER IS
  v_top u.d%TYPE;
  CURSOR cur IS SELECT a, b FROM t WHERE c > p_since;
  no_luck EXCEPTION;
  PRAGMA AUTONOMOUS_TRANSACTION;
BEGIN
  SELECT MAX(d) INTO v_top FROM u;
  FOR r IN cur LOOP
    INSERT INTO dst (x, y) VALUES (r.a, r.b + v_top + consts.offset_value);
  END LOOP;
  DBMS_OUTPUT.PUT_LINE('done');
  COMMIT;
EXCEPTION WHEN NO_DATA_FOUND THEN NULL; WHEN OTHERS THEN ROLLBACK; RAISE;
END load;
/
INSERT INTO log SELECT d, e FROM u
/
--> dst: x = t.a; y = t.b u.d | t.c
--> log: p = u.d; q = u.e
--- a package (oracle)
CREATE PACKAGE etl AS PROCEDURE one; FUNCTION two RETURN NUMBER; END etl;
/
CREATE PACKAGE BODY etl AS
  g NUMBER := 1;
  PROCEDURE one IS BEGIN INSERT INTO dst SELECT a, b * g FROM t; END one;
  FUNCTION two RETURN NUMBER IS v NUMBER; BEGIN one; DELETE log WHERE p = 1; RETURN v; END;
END etl;
/
--> dst: x = t.a; y = t.b
--> log: | log.p
--- bulk collect and forall (oracle)
DECLARE
  TYPE list IS TABLE OF t%ROWTYPE; found list;
BEGIN
  SELECT * BULK COLLECT INTO found FROM t WHERE c = 1;
  FORALL i IN 1 .. found.COUNT INSERT INTO dst VALUES (found(i).a, found(i).b);
  FOR r IN (SELECT d, e FROM u) LOOP INSERT INTO log VALUES r; END LOOP;
END;
--> dst: x = t.a; y = t.b | t.c
--> log: p = u.d; q = u.e
--- fetch, and where current of (oracle)
DECLARE CURSOR cur IS SELECT x FROM dst WHERE y = 0 FOR UPDATE; v NUMBER;
BEGIN
  OPEN cur;
  LOOP FETCH cur INTO v; EXIT WHEN cur%NOTFOUND; UPDATE dst SET y = v WHERE CURRENT OF cur; END LOOP;
  CLOSE cur;
  EXECUTE IMMEDIATE 'TRUNCATE TABLE log';
END;
--> dst: y = dst.x | dst.y
--- a trigger (oracle)
CREATE OR REPLACE TRIGGER audit AFTER UPDATE OF b ON t FOR EACH ROW
BEGIN INSERT INTO log VALUES (:NEW.a, :OLD.b); END;
--> log: p = t.a; q = t.b
--- dynamic sql (oracle)
BEGIN EXECUTE IMMEDIATE 'INSERT INTO dst SELECT a, b FROM ' || name; END;
--> dst: x! = ; y! = |!
--! dynamic-sql
--- a procedure with a delimiter (mysql)
DELIMITER $$
CREATE DEFINER = `etl`@`%` PROCEDURE load_it(IN since INT) MODIFIES SQL DATA
BEGIN
  DECLARE done INT DEFAULT FALSE;
  DECLARE va, vb INT;
  DECLARE cur CURSOR FOR SELECT a, b FROM t WHERE c > since;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;
  DECLARE EXIT HANDLER FOR SQLSTATE '23000', SQLEXCEPTION BEGIN ROLLBACK; INSERT INTO log (p) VALUES (1); END;
  OPEN cur;
  reading: LOOP
    FETCH cur INTO va, vb;
    IF done THEN LEAVE reading; END IF;
    INSERT INTO dst VALUES (va, IF(vb > 0, 1, 0));
  END LOOP reading;
  CLOSE cur;
END$$
DELIMITER ;
SELECT MAX(d), MAX(e) INTO @d, @e FROM u; SET @f := @e + 1, sql_mode = '';
UPDATE log SET q = @f;
--> dst: x = t.a; y = t.b | t.c
--> log: p = ; q = u.e
--- a trigger and an event (mysql)
CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (NEW.a, OLD.b);
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DO REPLACE INTO dst SELECT d, e FROM u;
--> log: p = t.a; q = t.b
--> dst: x = u.d; y = u.e
--- a prepared statement (mysql)
SET @s = CONCAT('UPDATE dst SET ', @column, ' = 1');
PREPARE go FROM @s; EXECUTE go; DEALLOCATE PREPARE go;
--> dst: x! = ; y! = |!
--! dynamic-sql
--- variables (databricks)
DECLARE OR REPLACE VARIABLE top INT DEFAULT 0;
SET VAR top = (SELECT MAX(d) FROM u); SET spark.sql.shuffle.partitions = 4;
INSERT INTO dst SELECT a, top FROM t;
--> dst: x = t.a; y = u.d
--- variables and macros (duckdb)
SET VARIABLE top = (SELECT MAX(d) FROM u); SET threads = 2;
CREATE MACRO some_rows() AS TABLE SELECT a FROM t WHERE c > 0;
INSERT INTO dst SELECT a, getvariable('top') FROM some_rows();
--> dst: x = t.a; y = u.d | t.c
--- a transaction is no block (postgres, redshift, snowflake, duckdb, sqlite)
BEGIN; INSERT INTO dst SELECT a, b FROM t; END; BEGIN TRANSACTION; SELECT a FROM t; COMMIT;
--> dst: x = t.a; y = t.b
--> result: a = t.a
--- a function with an out parameter (postgres)
CREATE FUNCTION f(k int, OUT r int) LANGUAGE plpgsql AS $$ BEGIN SELECT d INTO r FROM u WHERE a = k; END $$;
SELECT f(b) AS v FROM t
--> result: v = t.b u.d | u.a
--- returns table names the columns (postgres)
CREATE FUNCTION f() RETURNS TABLE (m int, o int) LANGUAGE sql AS $$ SELECT d, e FROM u $$;
SELECT o FROM f()
--> result: o = u.e
--- returns a table's rows (postgres)
CREATE FUNCTION f() RETURNS SETOF dst LANGUAGE sql AS $$ SELECT d, e FROM u $$;
SELECT y FROM f()
--> result: y = u.e
--- functions of one name in two schemas (postgres)
CREATE FUNCTION one.f() RETURNS int LANGUAGE sql AS $$ SELECT max(d) FROM u $$;
CREATE FUNCTION two.f() RETURNS int LANGUAGE sql AS $$ SELECT max(e) FROM u $$;
SELECT one.f() AS p, two.f() AS q, f() AS r
--> result: p = u.d; q = u.e; r? = u.d u.e
--! unresolved-column
--- a function whose body cannot be read (postgres)
CREATE FUNCTION f(k int) RETURNS int LANGUAGE sql AS $$ SELECT d FROM u ORDER BY $$;
SELECT f(b) AS v FROM t
--> result: v! = t.b |!
--! syntax-error
--- a function's parameter needs no colon (snowflake)
CREATE FUNCTION g(k int) RETURNS TABLE (m int, o int) AS 'SELECT d, e FROM u WHERE a = k';
SELECT o FROM TABLE(g(1))
--> result: o = u.e | u.a
--- a function by its quoted path (bigquery)
CREATE FUNCTION ds.f(k INT64) AS ((SELECT MAX(d) FROM u WHERE a = k));
SELECT `p.ds.f`(b) AS v, `p.ds`.f(c) AS w FROM t
--> result: v = t.b u.d; w = t.c u.d | u.a
--- an early return decides the rest (tsql)
CREATE PROCEDURE p AS
INSERT INTO dst SELECT a, b FROM t
IF NOT EXISTS (SELECT 1 FROM t WHERE c = 1) BEGIN PRINT 'none'; RETURN END
INSERT INTO log SELECT d, e FROM u
--> dst: x = t.a; y = t.b
--> log: p = u.d; q = u.e | t.c
--- continue when skips rows (oracle)
BEGIN FOR r IN (SELECT * FROM t) LOOP CONTINUE WHEN r.a > 1; INSERT INTO dst VALUES (r.b, r.c); END LOOP; END;
--> dst: x = t.b; y = t.c | t.a
--- a function that returns by a condition on data (postgres)
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$
BEGIN IF (SELECT max(d) FROM u) > 0 THEN RETURN 1; END IF; RETURN 0; END $$;
SELECT a + f() AS v FROM t
--> result: v = t.a | u.d
--- FOUND stands for the last query's rows (postgres)
DO $$ DECLARE v INT; BEGIN SELECT 1 INTO v FROM u WHERE d > 0; IF FOUND THEN UPDATE dst SET x = y; END IF; END $$
--> dst: x = dst.y | u.d
