"""Every write that triage makes."""
