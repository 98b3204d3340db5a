select
    id as ride_id,
    lower(email) as rider,
    station as station_id,
    cast(started_at as date) as day,
    minutes,
    _loaded_at
from {{ source('docks', 'rides') }}
where status = 'finished'
