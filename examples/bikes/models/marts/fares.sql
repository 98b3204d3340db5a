{{ config(materialized='incremental', unique_key='ride_id') }}

select
    rides.ride_id,
    rides.city,
    rides.day,
    cast(rides.minutes * tariffs.per_minute as decimal(10, 2)) as fare,
    current_timestamp as priced_at
from {{ ref('billable_rides') }} as rides
join {{ ref('tariffs') }} as tariffs on tariffs.city = rides.city
{% if is_incremental() %}
where rides.day >= (select max(day) from {{ this }})
{% endif %}
