name: library
profile: library
config-version: 2

flags:
  send_anonymous_usage_stats: false

models:
  library:
    staging:
      +materialized: view
    marts:
      +materialized: table
