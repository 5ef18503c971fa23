MODEL (
  name library.branches,
  kind SEED (path '../seeds/branches.csv'),
  columns (id INT, name TEXT),
  audits (not_null(columns := (id, name)), unique_values(columns := (id)))
);
