"""The sections, and the API's docs."""

import re

import pytest

from lineage_core.api import reference
from lineage_core.roles import Role


def links(page, name):
    [nav] = re.findall(rf'aria-label="{name}">(.*?)</nav>', page, re.DOTALL) or [""]
    return re.findall(r'href="(.*?)"( aria-current)?.*?>(.*?)<', nav)


@pytest.mark.parametrize("role", Role.values)
def test_every_link_of_the_frame_opens_and_shows_where_you_are(signed_in, role):
    client = signed_in(role)
    sections = links(client.get("/account").text, "Main")
    assert len(sections) == (1 if role == "pipeline" else 6)
    for url, _, section in sections:
        for path, *_ in links(client.get(url).text, "Section") or [[url]]:
            page = client.get(path)
            assert page.status_code == 200, path
            assert [label for _, here, label in links(page.text, "Main") if here] == [section]


def test_only_the_demo_makes_suggestions(signed_in):
    assert "This is the demo" not in signed_in().get("/").text


def test_every_route_is_described():
    every = [each for group in reference.operations().values() for each in group]
    assert [f"{o.method} {o.path}" for o in every if not (o.about and o.roles)] == []
    assert all(list(each.messages) for each in every)


def test_the_docs_give_a_routes_roles_and_fields(signed_in):
    client = signed_in("pipeline")
    assert "?group=traces#traces_create" in client.get("/docs/api").text
    page = client.get("/docs/api?group=traces").text
    assert "Roles: viewer, responder, admin." in page
    assert '<code>pipeline</code> <span class="tag">required</span>' in page
    assert "<code>findings[].nearest_owner.team</code>" in page
    assert client.get("/docs/api?group=nothing").status_code == 404
