"""What every app stands on: accounts and roles, the audit log, durable work, errors, limits."""
