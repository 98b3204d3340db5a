name: bikes
profile: bikes
flags:
  send_anonymous_usage_stats: false

on-run-start: "{{ load_rides() }}"

models:
  bikes:
    staging:
      +materialized: view
      +meta: {owner: ingestion}
    marts:
      +materialized: table
      +meta: {owner: finance}
