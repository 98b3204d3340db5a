import json

from lineage_core.work import working_here
from tests.support.events import NS, brief, dataset_id


class Estate:
    """Sends events and asks about them, through the API and the real tasks."""

    def __init__(self, client):
        self.client = client

    def call(self, method, route, body=None, status=None):
        with working_here():
            data = json.dumps(body)
            response = self.client.generic(method, f"/api/v1/{route}", data, "application/json")
        assert response.status_code in ([status] if status else [200, 201, 204]), response.content
        return response.json() if response.content else None

    def send(self, *groups):
        events = [e for group in groups for e in (group if isinstance(group, list) else [group])]
        assert self.call("POST", "lineage/batch", events)["failed_events"] == []
        assert self.get("rejections")["results"] == []

    def get(self, route, **query):
        response = self.client.get(f"/api/v1/{route}", {"limit": 1_000, **query})
        assert response.status_code == 200, response.content
        return response.json()

    def dataset(self, name, namespace=NS):
        return self.get(f"datasets/{dataset_id(name, namespace)}")

    def versions(self, name, namespace=NS):
        return self.get(f"datasets/{dataset_id(name, namespace)}/versions")["results"]

    def walk(self, direction, start, namespace=NS, **query):
        dataset, _, named = start.partition("@")
        query |= {"version": named} if named else {}
        return self.get(direction, namespace=namespace, dataset=dataset, **query)

    def up(self, start, **query):
        return brief(self.walk("upstream", start, **query)["results"])

    def down(self, start, **query):
        return brief(self.walk("downstream", start, **query)["results"])
