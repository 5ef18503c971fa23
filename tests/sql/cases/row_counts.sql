Row counts, and handlers for a query that finds no row.

--- a stored count is of the statement just before (tsql)
DELETE FROM dst WHERE y = 0
INSERT INTO dst SELECT a, b FROM t WHERE c = 1
INSERT INTO log (p) VALUES (@@ROWCOUNT)
--> dst: x = t.a; y = t.b | dst.y t.c
--> log: p = | t.c
--- through a variable, inside a branch (tsql)
CREATE PROCEDURE p @go INT AS
DECLARE @n INT
IF @go = 1 BEGIN
  DELETE FROM dst WHERE y = 0
  UPDATE dst SET y = 1 WHERE x = 2
  SET @n = ROWCOUNT_BIG()
END
INSERT INTO log (p) VALUES (@n)
--> dst: y = | dst.x dst.y
--> log: p = | dst.x
--- either branch may have run, but not what came before (tsql)
DELETE FROM dst WHERE x = 0
IF 1 = 1 DELETE FROM t WHERE a = 0 ELSE DELETE FROM u WHERE d = 0
IF @@ROWCOUNT > 0 INSERT INTO log (p) VALUES (1)
--> dst: | dst.x
--> t: | t.a
--> u: | u.d
--> log: p = | t.a u.d
--- a return on no rows, and the count of a procedure (tsql)
CREATE PROCEDURE purge AS DELETE FROM dst WHERE x = 0
GO
CREATE PROCEDURE p AS
EXEC purge
IF @@ROWCOUNT = 0 RETURN
INSERT INTO log (p) VALUES (1)
--> dst: | dst.x
--> log: p = | dst.x
--- a loop on the status of a fetch (tsql)
DECLARE @a INT
DECLARE cur CURSOR FOR SELECT a FROM t WHERE c = 1
OPEN cur FETCH NEXT FROM cur INTO @a
WHILE @@FETCH_STATUS = 0 BEGIN INSERT INTO log (p) VALUES (1) FETCH NEXT FROM cur INTO @a END
--> log: p = | t.c
--- the count of SQL that is put together (tsql)
EXEC (@sql)
INSERT INTO log (p) VALUES (@@ROWCOUNT)
--> log: p = |!
--! dynamic-sql
--- FOUND after PERFORM, and not after what the other branch does (postgres, redshift)
CREATE PROCEDURE p() AS $$ DECLARE v INT; BEGIN
  SELECT d INTO v FROM u WHERE e = 1;
  PERFORM 1 FROM t WHERE c = 1;
  IF FOUND THEN DELETE FROM dst WHERE x = 1; ELSE INSERT INTO log (p) VALUES (1); END IF;
END $$ LANGUAGE plpgsql;
--> dst: | dst.x t.c
--> log: p = | t.c
--- GET DIAGNOSTICS, returned by a function (postgres)
CREATE FUNCTION purge(k INT) RETURNS INT AS $$ DECLARE n INT; BEGIN
  DELETE FROM dst WHERE x = k; GET DIAGNOSTICS n := ROW_COUNT; RETURN n;
END $$ LANGUAGE plpgsql;
INSERT INTO log (p) VALUES (purge(1));
--> dst: | dst.x
--> log: p = | dst.x
--- only INTO STRICT sets off a handler (postgres)
DO $$ DECLARE v INT; BEGIN
  SELECT d INTO v FROM u WHERE e = 1; SELECT a INTO STRICT v FROM t WHERE c = 1;
EXCEPTION WHEN no_data_found THEN INSERT INTO log (p) VALUES (1); END $$;
--> log: p = | t.c
--- the attributes of SQL and of a cursor (oracle)
DECLARE n NUMBER; CURSOR cur IS SELECT a FROM t WHERE c = 1;
BEGIN
  OPEN cur; FETCH cur INTO n;
  DELETE FROM u WHERE d = 0;
  n := SQL%ROWCOUNT;
  IF cur%NOTFOUND THEN INSERT INTO dst (x) VALUES (1); END IF;
  INSERT INTO log (p) VALUES (n);
END;
--> u: | u.d
--> dst: x = | t.c
--> log: p = | u.d
--- NO_DATA_FOUND decides the handler and the rest of its block (oracle)
DECLARE n NUMBER;
BEGIN
  BEGIN
    SELECT COUNT(*) INTO n FROM u WHERE e = 1;
    SELECT 1 INTO n FROM t WHERE c = 1;
    INSERT INTO dst (x) VALUES (1);
  EXCEPTION WHEN NO_DATA_FOUND THEN INSERT INTO log (p) VALUES (1);
  END;
  DELETE FROM u;
END;
--> dst: x = | t.c
--> log: p = | t.c
--> u: |
--- ROW_COUNT and FOUND_ROWS (mysql)
SELECT a INTO @a FROM t WHERE c = 1;
DELETE FROM u WHERE d = 0;
INSERT INTO log (p) VALUES (ROW_COUNT());
INSERT INTO dst (x) VALUES (FOUND_ROWS());
--> u: | u.d
--> log: p = | u.d
--> dst: x = | t.c
--- a handler that sets a flag, which is then reset (mysql)
CREATE PROCEDURE p() BEGIN
  DECLARE missing, v INT DEFAULT 0;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET missing = 1;
  SELECT a INTO v FROM t WHERE c = 1;
  IF missing THEN INSERT INTO dst (x) VALUES (1); END IF;
  SET missing = 0;
  SELECT d INTO v FROM u WHERE e = 1;
  INSERT INTO log (p) VALUES (missing);
END
--> dst: x = | t.c
--> log: p = | u.e
--- a handler that writes and leaves (mysql)
CREATE PROCEDURE p() BEGIN
  DECLARE v INT;
  DECLARE EXIT HANDLER FOR SQLSTATE '02000' INSERT INTO log (p) VALUES (1);
  SELECT a INTO v FROM t WHERE c = 1;
  INSERT INTO dst (x) VALUES (1);
END
--> dst: x = | t.c
--> log: p = | t.c
--- SQLROWCOUNT and SQLNOTFOUND (snowflake)
BEGIN
  DELETE FROM u WHERE d = 0;
  LET n := SQLROWCOUNT;
  IF (SQLNOTFOUND) THEN INSERT INTO dst (x) VALUES (1); END IF;
  INSERT INTO log (p) VALUES (:n);
END;
--> u: | u.d
--> dst: x = | u.d
--> log: p = | u.d
--- the system variable (bigquery)
DELETE FROM u WHERE d = 0;
INSERT log (p) VALUES (@@row_count);
--> u: | u.d
--> log: p = | u.d
--- changes (sqlite)
BEGIN;
DELETE FROM u WHERE d = 0;
INSERT INTO log (p) VALUES (changes());
--> u: | u.d
--> log: p = | u.d
