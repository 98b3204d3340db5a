select city, day, count(*) as rides, sum(fare) as revenue
from {{ ref('fares') }}
group by city, day
