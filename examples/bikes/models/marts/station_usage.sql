with usage as (
    select station_id, count(distinct rider) as riders, sum(minutes) as minutes
    from {{ ref('billable_rides') }}
    group by station_id
)

select stations.station_id, stations.station, usage.riders, usage.minutes
from {{ ref('stg_stations') }} as stations
left join usage on usage.station_id = stations.station_id
