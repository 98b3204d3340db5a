import pytest

from lineage_core.work import working_here


class Requests:
    """Privacy requests through the API, each with its background work done."""

    def __init__(self, client):
        self.client = client

    def post(self, route="", status=202, **body):
        with working_here():
            answer = self.client.post(f"/api/v1/erasures{route}", body, "application/json")
        assert answer.status_code == status, answer.json()
        return answer.json()

    def get(self, asked, part=""):
        return self.client.get(f"/api/v1/erasures/{asked['id']}{part}").json()

    def preview(self, column, values, **more):
        return self.get(self.post(reference="PRIV-1", column=column, values=values, **more))

    def confirm(self, asked):
        done = self.get(self.post(f"/{asked['id']}/confirm"))
        assert done["state"] == "erased", done["error"]
        return done

    def erase(self, column, values, **more):
        return self.confirm(self.preview(column, values, **more))

    def versions(self, asked):
        listed = self.get(asked, "/versions")["results"]
        return {(v["dataset"], v["version"], v["basis"]): v["rows"] for v in listed}


@pytest.fixture
def privacy(api):
    return Requests(api())
