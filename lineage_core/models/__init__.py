from lineage_core.models.accounts import Token, User
from lineage_core.models.audit import AuditEntry
from lineage_core.models.tallies import Tally
from lineage_core.models.work import Work, Worker

__all__ = ["AuditEntry", "Tally", "Token", "User", "Work", "Worker"]
