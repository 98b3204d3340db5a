{{ config(materialized='ephemeral') }}

-- The first five minutes are free.
select ride_id, rider, station_id, city, day, minutes - 5 as minutes
from {{ ref('stg_rides') }}
join {{ ref('stg_stations') }} using (station_id)
where minutes > 5
