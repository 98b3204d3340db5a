select id as station_id, name as station, city from {{ ref('stations') }}
