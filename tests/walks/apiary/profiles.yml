apiary:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: apiary.duckdb
