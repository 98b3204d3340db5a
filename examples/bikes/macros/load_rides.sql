{# Stands in for a loader: a fortnight of fictional rides, made once. #}
{% macro load_rides() %}
create schema if not exists docks;
create table if not exists docks.rides as
select
    n as id,
    'rider' || (n * 7 % 23) || '@example.com' as email,
    n % 6 + 1 as station,
    timestamp '2026-03-01 00:00' + n * interval '20 minutes' as started_at,
    n * 13 % 47 as minutes,
    case when n % 29 = 0 then 'cancelled' else 'finished' end as status,
    current_timestamp as _loaded_at
from generate_series(0, 1007) as series (n);
{% endmacro %}
