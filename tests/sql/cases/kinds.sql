--- a copy under any name, and a computation (postgres, duckdb, snowflake)
SELECT a AS Renamed, CAST(b AS TEXT) AS v, a + b AS w FROM t
--> result: renamed = t.a; v = t.b; w = t.a t.b |
--= result.Renamed = t.a:identity
--= result.v = t.b:transformation
--= result.w = t.a:transformation t.b:transformation
--- an aggregate wins over what is done before and after it (postgres, bigquery)
WITH s AS (SELECT a, SUM(b * 2) AS total FROM t GROUP BY a) SELECT a, total + 1 AS v FROM s
--> result: a = t.a; v = t.b | t.a
--= result.a = t.a:identity
--= result.v = t.b:aggregation
--= result | t.a:group_by
--- a condition only chooses (postgres, duckdb)
SELECT SUM(a) FILTER (WHERE b > 0) AS v, MAX(CASE WHEN c > 0 THEN a END) AS w FROM t
--> result: v = t.a t.b; w = t.a t.c |
--= result.v = t.a:aggregation t.b:conditional
--= result.w = t.a:aggregation t.c:conditional
--- a column that plays two parts is listed for each (postgres, mysql)
SELECT CASE WHEN a > 0 THEN a + 1 END AS v FROM t
--> result: v = t.a |
--= result.v = t.a:conditional t.a:transformation
--- a window's keys (postgres, spark)
SELECT LAG(a) OVER (PARTITION BY b ORDER BY c) AS v FROM t
--> result: v = t.a t.b t.c |
--= result.v = t.a:aggregation t.b:window t.c:window
--- each clause that decides rows (postgres, tsql)
SELECT DISTINCT t.b FROM t JOIN u ON t.a = u.a WHERE u.d > 0 ORDER BY t.b
--> result: b = t.b | t.a t.b u.a u.d
--= result | t.a:join t.b:group_by t.b:sort u.a:join u.d:filter
--- the side of the last join (postgres, oracle)
SELECT j.b, j.d, dst.y FROM dst JOIN (SELECT b, d FROM t JOIN u ON t.a = u.a) j ON j.b = dst.x
--> result: b = t.b; d = u.d; y = dst.y | dst.x t.a t.b u.a
--= result.b = t.b:identity@right
--= result.d = u.d:identity@right
--= result.y = dst.y:identity@left
--- the merged key of a left join (postgres, duckdb)
SELECT a FROM t LEFT JOIN u USING (a)
--> result: a = t.a | t.a u.a
--= result.a = t.a:identity@left
--- the merged key of a right join (postgres, duckdb)
SELECT a FROM t RIGHT JOIN u USING (a)
--> result: a = u.a | t.a u.a
--= result.a = u.a:identity@right
--- the merged key of a full join (postgres, duckdb)
SELECT a FROM t FULL JOIN u USING (a)
--> result: a = t.a u.a | t.a u.a
--= result.a = t.a:identity@left u.a:identity@right
--- a table keeps the letter case of its definition (postgres, snowflake, tsql)
CREATE TABLE Mart.Sales AS SELECT a AS Revenue FROM t;
INSERT INTO dst (X) SELECT REVENUE FROM MART.SALES
--> mart.sales: revenue = t.a |
--> dst: x = mart.sales.revenue |
--= Mart.Sales.Revenue = t.a:identity
--= dst.x = Mart.Sales.Revenue:identity
--- quoted names that differ only in case (postgres)
SELECT a AS "V", b AS "v" FROM t
--> result: v = t.a; v = t.b |
--= result.V = t.a:identity
--= result.v = t.b:identity
