"""Who may come in, and by which credentials."""

from lineage_core.accounts.links import sign_in_path
from lineage_core.accounts.people import user_grant
from lineage_core.accounts.tokens import token_create

__all__ = ["sign_in_path", "token_create", "user_grant"]
