name: library
profile: library
config-version: 2

flags:
  send_anonymous_usage_stats: false

vars:
  first_day: "2019-01-01"

models:
  library:
    staging:
      +materialized: view
    marts:
      +materialized: table
