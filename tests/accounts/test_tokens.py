import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from lineage_core.accounts import token_create
from lineage_core.models import AuditEntry, Token
from tests.support.servers import wait_for


def use(secret):
    return Client().get("/api/v1/status", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(admin, signed_in):
    made = admin("POST", "tokens", name="airflow", role="pipeline", expires_at="")
    assert (made["Cache-Control"], made.json()["created_by"]) == ("no-store", "token admin")
    secret = made.json()["secret"]
    stored = str([*Token.objects.values(), *AuditEntry.objects.values()])
    assert secret not in stored + admin("GET", "tokens").text + signed_in().get("/tokens").text
    assert use(secret).status_code == 200

    admin("DELETE", f"tokens/{made.json()['id']}")
    assert use(secret).status_code == 401
    assert "has been revoked" in use(secret).json()["message"]


def test_a_token_is_flagged_and_then_expires(admin, signed_in):
    soon = (timezone.now() + timedelta(days=3)).isoformat()
    made = admin("POST", "tokens", name="ci", role="viewer", expires_at=soon).json()
    assert (made["state"], use(made["secret"]).status_code) == ("expiring", 200)
    assert "expires soon" in signed_in().get("/tokens").text

    Token.objects.filter(name="ci").update(expires_at=datetime(2026, 3, 1, tzinfo=UTC))
    refused = use(made["secret"])
    assert refused.status_code == 401
    assert refused.json()["message"].startswith("This token expired at 2026-03-01 00:00 UTC.")
    late = admin("POST", "tokens", name="ci", role="viewer", expires_at="2020-01-01T00:00Z")
    assert "has passed" in late.json()["message"]


def test_use_is_noted_once_and_never_waits_for_a_writer(transactional_db):
    secret = token_create(name="ci", role="viewer", actor="tests")
    holding, answered = threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            Token.objects.update(name="held")
            holding.set()
            answered.wait(20)
        connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    holding.wait()
    assert use(secret).status_code == 200
    with CaptureQueriesContext(connection) as queries:
        use(secret)
    assert Token.objects.get().name == "ci"  # The writer has not finished.
    answered.set()
    writer.join()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    wait_for(lambda: Token.objects.get().last_used_at, "the note")


@pytest.mark.analysis
def test_the_command_takes_an_expiry_and_namespaces(transactional_db):
    for when in ("2d", "48h", "2999-03-01", "2999-03-01T01:00+01:00"):
        call_command("token", when, "--role=pipeline", f"--expires={when}", "--namespace=prod")
    days, hours, day, moment = Token.objects.order_by("pk")
    for token in (days, hours):
        assert round((token.expires_at - token.created_at) / timedelta(hours=1)) == 48
    assert day.expires_at == moment.expires_at == datetime(2999, 3, 1, tzinfo=UTC)
    assert day.namespaces == ["prod"]
    for when in ("soon", "2999-03-01T01:00", "9999-12-31T23:59-23:00"):
        with pytest.raises(CommandError, match="is not like 90d"):
            call_command("token", "ci", "--role=pipeline", f"--expires={when}")
