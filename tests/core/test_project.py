import pytest
from django.core.management import call_command


@pytest.mark.django_db(transaction=True)
def test_the_migrations_match_the_models(capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes detected" in capsys.readouterr().out


def test_the_api_description_is_valid(capsys):
    call_command("spectacular", validate=True, fail_on_warn=True)
    described = capsys.readouterr().out
    assert "/api/v1/traces/{id}" in described
    assert "loss_stage" in described
