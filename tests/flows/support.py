from urllib.parse import urlencode

from lineage_core.work import working_here
from tests.support.incidents import output


def register(estate, source, target, owner="finance", status=201, **more):
    body = {"source": output(source), "target": output(target), "owner": owner, **more}
    return estate.call("POST", "flows", body, status)


def upload(estate, route, data, status=None, **query):
    with working_here():
        response = estate.client.post(f"/api/v1/{route}?{urlencode(query)}", data, "text/csv")
    assert response.status_code in ([status] if status else [200, 201]), response.content
    return response.json()
