library:
  target: local
  outputs:
    local:
      type: duckdb
      path: library.duckdb
