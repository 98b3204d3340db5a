"""Accounts and tokens to manage. Nobody holds their credentials."""

from datetime import timedelta

from django.utils import timezone

from lineage_core.accounts.people import user_add, user_set_active
from lineage_core.accounts.tokens import token_create
from lineage_core.roles import Role


def add_people_and_tokens(*, actor: str) -> None:
    user_add(username="on-call", role=Role.RESPONDER, actor=actor)
    user_add(username="auditor", role=Role.VIEWER, namespaces=["prod"], actor=actor)
    left = user_add(username="contractor", role=Role.RESPONDER, actor=actor)
    user_set_active(user=left, active=False, actor=actor)
    soon = timezone.now() + timedelta(days=5)
    token_create(name="airflow", role=Role.PIPELINE, actor=actor)
    token_create(name="dbt", role=Role.PIPELINE, namespaces=["prod"], expires_at=soon, actor=actor)
