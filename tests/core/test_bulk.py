from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from graphs.models import Block, Document, Event, Team
from lineage_core import bulk

pytestmark = pytest.mark.django_db

ODD = "é \"q\" 'q' \\ \\u0041 %s \n 🙂"


def test_values_come_back_as_they_were_sent():
    contents = [ODD, "12", "null", 12, 0.1, 2**70, True, [], {ODD: [None]}]
    bulk.insert(Document(str(n), content) for n, content in enumerate(contents))
    assert list(Document.objects.order_by("pk").values_list("content", flat=True)) == contents

    at, body = timezone.now(), bytes(range(256))
    sent = [Event(digest="d", subject=subject, at=at, size=1, body=body) for subject in (ODD, "")]
    bulk.insert(sent, ignore_conflicts=True)
    stored = Event.objects.get()
    assert (stored.subject, stored.at, bytes(stored.body)) == (ODD, at, body)


def test_a_blob_comes_back_as_it_was_sent_and_is_never_overwritten():
    digest, data = uuid4(), bytes(range(256))
    bulk.insert_blobs([Block(digest=digest, data=data)])
    bulk.insert_blobs([Block(digest=digest, data=b"other")])
    assert bytes(Block.objects.get().data) == data


def test_an_upsert_writes_only_the_fields_named_and_gives_each_its_key():
    old = Team.objects.create(name="old", contacts="kept")
    teams = [Team(name=name, runbook_url="new") for name in ("young", "old")]
    bulk.upsert(teams, fields=["runbook_url"], by="name")
    assert teams == [Team.objects.get(name="young"), old]
    assert Team.objects.filter(contacts="kept", runbook_url="new").get() == old


@pytest.mark.postgres
def test_a_table_that_was_analysed_when_empty_is_analysed_again_once_filled():
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE graphs_team")
        bulk.insert(Team(name=str(n)) for n in range(60))
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'graphs_team'")
        assert cursor.fetchone() == (60,)
