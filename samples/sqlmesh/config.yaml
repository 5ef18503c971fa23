project: library

gateways:
  local:
    connection:
      type: duckdb

model_defaults:
  dialect: duckdb
  start: 2024-01-01

variables:
  daily_fine: 0.25
  formats: [book, film]
