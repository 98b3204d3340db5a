select h.harvest_id, hives.meadow, h.kg, h.kg * prices.eur_per_kg as eur
from {{ ref('sound_harvests') }} as h
join {{ ref('hives') }} as hives using (hive_id)
join {{ ref('prices') }} as prices using (variety)
