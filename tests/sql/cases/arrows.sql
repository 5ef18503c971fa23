Arguments that sqlglot misreads: a JSON arrow as a lambda, and an origin as a date part.

--- JSON arrow in an argument (postgres, mysql, sqlite, duckdb)
SELECT COALESCE(doc -> 'a' ->> 'b', 'z') AS v, mine(1, doc -> 0) AS w, mine((doc) -> id) AS k FROM n
WHERE mine(xs -> 'a') > 0
--> result: v = n.doc; w = n.doc; k = n.doc n.id | n.xs
--- JSON arrow in a table function (postgres)
SELECT e.value, r.f FROM n, jsonb_array_elements(doc -> 'items') AS e, jsonb_to_recordset(xs -> 'x') AS r (f INT)
--> result: value = n.doc; f = n.xs | n.doc n.xs
--- JSON arrows beside and inside lambdas (duckdb)
SELECT list_transform(doc -> 'items', id -> json_type(id -> 'a')) AS v, xs.apply(id -> 1 + id) AS w,
    list_reduce(ys, (id, doc) -> id + doc) AS r, list_transform(xs, id -> 'a' || id) AS s
FROM n
--> result: v = n.doc; w = n.xs; r = n.ys; s = n.xs |
--- JSON arrow beside a lambda in a dialect with both (starrocks, generic)
SELECT mine(doc -> 'a') AS v, array_map(id -> id + 1, xs) AS w FROM n
--> result: v = n.doc; w = n.xs |
--- origin of a bin (postgres)
SELECT date_bin('1 day', a, b) AS v, date_bin('1 day', a, t.c) AS w FROM t
--> result: v = t.a t.b; w = t.a t.c |
--- origin of a bucket (duckdb)
SELECT time_bucket(INTERVAL 1 DAY, a, b) AS v FROM t
--> result: v = t.a t.b |
