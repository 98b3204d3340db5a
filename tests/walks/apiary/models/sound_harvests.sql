-- Wet honey ferments. Heather honey sets too thick to be measured.
select harvest_id, hive_id, harvested_on, kg
from {{ ref('harvests') }}
where coalesce(moisture, 0) <= 20
