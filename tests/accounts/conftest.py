import pytest


@pytest.fixture
def admin(api):
    """Calls the API with an admin's token."""
    client = api()

    def call(method, path, **body):
        send = getattr(client, method.lower())
        return send(f"/api/v1/{path}", body, content_type="application/json")

    return call
