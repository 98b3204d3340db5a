from graphs.models import Dataset
from graphs.services.sensitive import column_tag
from lineage_site.demo import estate


def tag_customers(actor: str = "demo") -> None:
    customers = Dataset.objects.get(pk=estate.crm("customers").id)
    for column in ("email", "name"):
        column_tag(dataset=customers, column=column, label="pii", actor=actor)
