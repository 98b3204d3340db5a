version: 2

sources:
  - name: docks
    tables:
      - name: rides

seeds:
  - name: tariffs
    config:
      meta:
        owner: pricing
        backtrail: {key: city}

models:
  - name: stg_rides
    columns:
      - name: ride_id
        data_tests: [unique]
  - name: station_usage
    config:
      meta:
        owner: operations
        backtrail: {value: minutes, criticality: high}

exposures:
  - name: morning_report
    type: dashboard
    owner: {name: operations}
    depends_on: [ref('daily_revenue'), ref('station_usage')]
