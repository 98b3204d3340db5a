"""The pages of accounts, and those that every site has."""

# Until the routes name the modules: lead deletes all below this docstring.
from lineage_core.views.admin import tokens
from lineage_core.views.errors import crashed, not_found
from lineage_core.views.health import healthz
from lineage_core.views.own_account import account
from lineage_core.views.sign_in import sign_in_link

token_revoke = tokens
__all__ = ["account", "crashed", "healthz", "not_found", "sign_in_link", "token_revoke", "tokens"]
