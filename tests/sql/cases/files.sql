--- written and read back (duckdb)
COPY (SELECT a, b FROM t WHERE c = 1) TO './out/t.parquet' (FORMAT parquet);
CREATE TABLE v AS SELECT * FROM read_parquet('out/t.parquet'); CREATE TABLE w AS FROM 'out/t.parquet';
COPY dst FROM 'out/t.parquet'
--> out/t.parquet: a = t.a; b = t.b | t.c
--> v: a = out/t.parquet.a; b = out/t.parquet.b
--> w: a = out/t.parquet.a; b = out/t.parquet.b
--> dst: x = out/t.parquet.a; y = out/t.parquet.b
--- a list of files (duckdb)
SELECT f.k, filename FROM read_csv(['a.csv', 'b.csv'], header = true, filename = true) AS f
--> result: k = a.csv.k b.csv.k; filename =
--- stated columns (duckdb)
SELECT * FROM read_json('a.json', columns = {k: 'INT', v: 'TEXT'})
--> result: k = a.json.k; v = a.json.v
--- a table to a file (postgres, duckdb)
COPY t (b, a) TO '/x/t.csv' WITH (FORMAT csv, HEADER)
--> /x/t.csv: b = t.b; a = t.a
--- a file whose columns are not known (postgres, redshift, duckdb)
COPY dst FROM 's3://b/x.csv'
--> dst: x? = s3://b/x.csv.x; y? = s3://b/x.csv.y
--! unknown-position
--- psql's copy (postgres)
\copy (SELECT a FROM t) to 'a.csv' csv header
--> a.csv: a = t.a
--- unload (redshift)
UNLOAD ('SELECT a FROM t WHERE b = ''x''') TO 's3://b/out_' IAM_ROLE 'arn:aws:iam::1:role/r' PARQUET
--> s3://b/out_: a = t.a | t.b
--- unload (athena)
UNLOAD (SELECT a FROM t) TO 's3://b/out' WITH (format = 'PARQUET')
--> s3://b/out: a = t.a
--- from a stage (snowflake)
COPY INTO dst (y, x) FROM (SELECT $1, f.$2::INT FROM @landing/day f) FILE_FORMAT = (TYPE = CSV)
--> dst: x = @landing/day.$2; y = @landing/day.$1
--- from a stage by name (snowflake)
COPY INTO dst FROM @landing FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE
--> dst: x = @landing.x; y = @landing.y
--- to a stage (snowflake)
COPY INTO @out/t FROM (SELECT a FROM t) HEADER = TRUE; COPY INTO 's3://b/d' FROM dst
--> @out/t: a = t.a
--> s3://b/d: x = dst.x; y = dst.y
--- a pipe (snowflake)
CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO dst FROM (SELECT $1:k, $1:v FROM @landing)
--> dst: x = @landing.$1; y = @landing.$1
--- copy into (databricks)
COPY INTO dst FROM 's3://b/in' FILEFORMAT = PARQUET COPY_OPTIONS ('mergeSchema' = 'true')
--> dst: x = s3://b/in.x; y = s3://b/in.y
--- copy into from a query (databricks)
COPY INTO dst FROM (SELECT k AS y, v AS x FROM 's3://b/in') FILEFORMAT = CSV
--> dst: x = s3://b/in.v; y = s3://b/in.k
--- a path as a table (spark)
SELECT k FROM parquet.`/data/in` UNION ALL SELECT v FROM read_files('/data/more', format => 'csv')
--> result: k = /data/in.k /data/more.v
--- to a directory (hive, spark)
INSERT OVERWRITE DIRECTORY '/out' SELECT a FROM t
--> /out: a = t.a
--- load data (hive)
LOAD DATA LOCAL INPATH '/in.txt' OVERWRITE INTO TABLE dst
--> dst: x? = /in.txt.x; y? = /in.txt.y
--! unknown-position
--- an external table is its files (hive, athena)
CREATE EXTERNAL TABLE `ext` (k INT) STORED AS PARQUET LOCATION 's3://b/ext'; SELECT * FROM ext
--> result: k = ext.k
--- export and load (bigquery, new)
EXPORT DATA OPTIONS (uri = 'gs://b/*.csv', format = 'CSV') AS SELECT a AS y, b AS x FROM t;
LOAD DATA OVERWRITE dst FROM FILES (format = 'CSV', uris = ['gs://b/*.csv'])
--> gs://b/*.csv: y = t.a; x = t.b
--> dst: x = gs://b/*.csv.x; y = gs://b/*.csv.y
--- outfile and infile (mysql)
SELECT a, b FROM t INTO OUTFILE '/o.csv' FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INFILE '/o.csv' INTO TABLE dst FIELDS TERMINATED BY ',' IGNORE 1 LINES (y, x)
--> /o.csv: a = t.a; b = t.b
--> dst: x = /o.csv.b; y = /o.csv.a
--- bulk insert (tsql)
BULK INSERT dst FROM 'in/x.csv' WITH (FIRSTROW = 2)
--> dst: x? = in/x.csv.x; y? = in/x.csv.y
--! unknown-position
--- table functions (clickhouse)
INSERT INTO dst SELECT k, v FROM s3('s3://b/in.parquet', 'Parquet');
INSERT INTO FUNCTION file('out.csv') SELECT a FROM t
--> dst: x = s3://b/in.parquet.k; y = s3://b/in.parquet.v
--> out.csv: a = t.a
--- another server (tsql)
SELECT k FROM OPENQUERY(linked, 'SELECT k FROM z')
--> result: k! = |!
--! opaque-function
--- infile with computed columns (mysql)
SELECT a, b, c FROM t INTO OUTFILE '/o.csv';
LOAD DATA INFILE '/o.csv' INTO TABLE dst CHARACTER SET utf8 (x, @skip, @v) SET y = @v + x
--> /o.csv: a = t.a; b = t.b; c = t.c
--> dst: x = /o.csv.a; y = /o.csv.c /o.csv.a
--- infile that lists no columns to compute from (mysql)
LOAD DATA INFILE '/o.csv' INTO TABLE dst SET y = x + 1
--> dst: x! =; y! = |!
--! unsupported-sql
