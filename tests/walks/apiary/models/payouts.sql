select meadow, sum(kg) as kg, sum(eur) as eur
from {{ ref('priced_harvests') }}
group by meadow
